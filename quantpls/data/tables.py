"""The first steps of a study: read the sources and cut them at `end`."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import polars as pl

from quantpls.data.calendar import bound_span
from quantpls.data.columns import find_column
from quantpls.errors import QuantplsError
from quantpls.settings.data import Data, Target


@dataclass(frozen=True)
class Tables:
    """The data as read, with typed dates and ids, before `prepare` or anything else is computed from it."""

    data: Data
    target: Target
    frame: pl.DataFrame
    rows_left_out: dict[str, int]


def read_tables(data: Data, target: Target) -> Tables:
    frame = _read(data)
    if frame.is_empty():
        raise QuantplsError("The data has no rows.")
    date = find_column(data.date, frame.columns, "data.date")
    if frame[date].dtype == pl.Date:
        frame = frame.with_columns(frame[date].cast(pl.Datetime("us")))
    read = frame.height
    if data.end is not None:
        frame = frame.filter(frame[date] <= bound_span(data.end, frame[date], "data.end")[1])
    return Tables(data, target, frame, {"after_end": read - frame.height})


def _read(data: Data) -> pl.DataFrame:
    source = data.source
    if isinstance(source, pl.DataFrame):
        return source
    if isinstance(source, pd.DataFrame):
        return pl.from_pandas(source.reset_index() if any(source.index.names) else source, nan_to_null=False)
    if Path(source).suffix == ".parquet":
        return pl.read_parquet(source)
    return pl.read_csv(source, try_parse_dates=True, infer_schema_length=None)
