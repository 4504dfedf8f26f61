"""Copies of a study's data whose future is deleted or scrambled, and the dates at which to cut."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from quantpls.arrays import Flags
from quantpls.data.columns import matching
from quantpls.data.tables import Tables
from quantpls.settings.data import Source

MODES = ("deleted", "scrambled")


def tampered(tables: Tables, cut: Any, mode: str, rng: np.random.Generator) -> Tables:
    """A finished label counts as dated at the end of its span, and is scrambled in both modes."""
    target = tables.target

    def change(frame: pl.DataFrame, source: Source, has_target: bool) -> pl.DataFrame:
        dates = frame[source.date]
        if has_target and target.kind == "label":
            past = dates.filter(dates <= cut).unique().sort()
            for column, horizon in target.responses:
                unknown = (dates >= past.tail(target.delay + horizon).min()).fill_null(True).to_numpy()
                names = matching([column, *filter(None, [target.excess_of])], frame.columns)
                frame = frame.with_columns(_scrambled(frame[name], unknown, rng) for name in names)
        if mode == "deleted":
            return frame.filter(dates <= cut)
        later = (dates > cut).to_numpy()
        others = [column for column in frame if column.name not in (source.date, source.asset)]
        return frame.with_columns(_scrambled(column, later, rng) for column in others)

    second = tables.target_frame
    return replace(
        tables,
        frame=change(tables.frame, tables.data, second is None),
        target_frame=None if second is None else change(second, target, True),
    )


def _scrambled(column: pl.Series, rows: Flags, rng: np.random.Generator) -> pl.Series:
    """The values of these rows change places and, unless they are codes or flags, size. Gaps stay."""
    is_float = column.dtype.is_float()
    moved = np.flatnonzero(rows & (column.fill_nan(None) if is_float else column).is_not_null().to_numpy())
    order = np.arange(len(column))
    order[moved] = rng.permutation(moved)
    shuffled = column.gather(order)
    if not is_float or column.gather(moved).is_in([0.0, 1.0]).all():
        return shuffled
    factors = np.ones(len(column))
    factors[moved] = rng.uniform(1.1, 2, len(moved))
    return (shuffled * pl.Series(factors)).cast(column.dtype)


def spread_cuts(dates: pl.Series, count: int) -> list[Any]:
    """From the first of these dates to the last but one."""
    return dates.gather(np.unique(np.linspace(0, max(0, len(dates) - 2), count).astype(int))).to_list()


def cuts_in_gaps(frame: pl.DataFrame, date: str, asset: str | None, most: int) -> list[Any]:
    """Dates on which a value could have been filled from a later one, chosen to cover the most columns.

    Those are the gaps of the data as read, and values that equal the next although that has just changed.
    """
    keys = [key for key in (asset, date) if key]
    frame = frame.sort(keys)
    continues = pl.col(asset) == pl.col(asset).shift(-1) if asset else pl.lit(True)
    begins = pl.col(asset).ne_missing(pl.col(asset).shift()) if asset else pl.lit(False)
    value = (pl.selectors.numeric() - pl.selectors.by_name(keys)).as_expr().cast(pl.Float64).fill_nan(None)
    ends_gap = value.is_null() & value.shift(-1).is_not_null()
    repeats = (value == value.shift(-1)) & (value.ne_missing(value.shift()) | begins)
    marks = (
        frame.select(date, ((ends_gap | repeats) & continues).fill_null(False))
        .group_by(date)
        .max()
        .sort(date)
    )
    open_columns = marks.drop(date).to_numpy().astype(bool)
    cuts: list[int] = []
    while open_columns.any() and len(cuts) < most:
        best = int(open_columns.sum(axis=1).argmax())
        cuts.append(marks[date][best])
        open_columns = open_columns[:, ~open_columns[best]]
    return cuts
