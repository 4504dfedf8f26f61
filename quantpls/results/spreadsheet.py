"""Tables as CSV that a spreadsheet shows and never runs."""

from pathlib import Path

import polars as pl

# A spreadsheet takes a cell that begins with one of these, after any white space, as a formula.
_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r\n])"


def write_csv(table: pl.DataFrame, path: Path) -> None:
    """Text that could be a formula gets a leading apostrophe, in the header too. Numbers stay as they are."""
    columns = [_shown(column) for column in table]
    header = _as_text(pl.Series(table.columns, dtype=pl.String))
    with path.open("wb") as file:
        # Without the byte order mark, Excel would not take the text as UTF-8.
        pl.DataFrame([header.to_list()], orient="row").write_csv(file, include_header=False, include_bom=True)
        pl.DataFrame(columns).write_csv(file, include_header=False)


def _shown(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.List | pl.Array):
        column = column.cast(pl.List(pl.String)).list.join(" ")
    if column.dtype in (pl.String, pl.Categorical, pl.Enum):
        return _as_text(column.cast(pl.String))
    if column.dtype == pl.Datetime and (column.dt.truncate("1d") == column).all():
        return column.dt.date()
    return column.fill_nan(None) if column.dtype.is_float() else column


def _as_text(text: pl.Series) -> pl.Series:
    # Where the list separator is a semicolon, a spreadsheet begins a new cell after each, quoted or not.
    return text.str.replace(_FORMULA, "'$1").str.replace_all(r'([;\t\r\n])([\s"]*[=+\-@])', "$1'$2")
