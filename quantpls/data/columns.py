"""Finding the columns that settings name, and checking that they hold what they should."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np
import polars as pl

from quantpls.arrays import Flags, Floats
from quantpls.errors import QuantplsError, suggest


def find_column(name: str, columns: Sequence[str], setting: str) -> str:
    """The column that `setting` names."""
    if name not in columns:
        raise QuantplsError(f"{setting} = {name!r} is not a column of the data. {suggest(name, columns)}")
    return name


def match_columns(patterns: Sequence[str], columns: Sequence[str], setting: str) -> list[str]:
    """The columns that names or globs select, in the order given, each once."""
    known = set(columns)
    matched: list[str] = []
    for pattern in patterns:
        found = [pattern] if pattern in known else [name for name in columns if fnmatchcase(name, pattern)]
        if not found:
            raise QuantplsError(f"{setting}: {pattern!r} matches no column. {suggest(pattern, columns)}")
        matched += found
    return list(dict.fromkeys(matched))


def numbers(column: pl.Series) -> Floats:
    """A column as floats with NaN for missing, without a copy where it is already that."""
    if not (column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null)):
        raise QuantplsError(f"Column {column.name!r} holds {column.dtype}, not numbers. Convert it first.")
    values = (column if column.dtype in (pl.Float32, pl.Float64) else column.cast(pl.Float64)).to_numpy()
    if np.isinf(values).any():
        row = int(np.isinf(values).argmax())
        raise QuantplsError(
            f"Column {column.name!r} holds {values[row]} in row {row + 1}. Replace infinite values, "
            "or leave them empty."
        )
    return values


def flags(column: pl.Series, setting: str) -> Flags:
    """A true/false or 1/0 column. Missing is false."""
    values = np.nan_to_num(numbers(column))
    if (other := values[(values != 0) & (values != 1)]).size:
        raise QuantplsError(f"{setting} = {column.name!r} holds {other[0]}. It must be true/false or 1/0.")
    return values == 1
