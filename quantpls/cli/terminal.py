"""Progress bars and tables for the terminal. Users' names are printed as text, never as markup."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import Progress, TaskID, TextColumn

from quantpls.progress import listening

if TYPE_CHECKING:
    from quantpls.results.result import Result

# Work that ends sooner than this shows no bar.
QUIET_SECONDS = 0.5
MOST_ROWS = 40

_COLUMNS = {
    "n": ("rows", ",.0f"),
    "rmse": ("RMSE", ".5g"),
    "mae": ("MAE", ".5g"),
    "r2_oos": ("R² oos", ".2%"),
    "clark_west_p": ("CW p", ".3f"),
    "diebold_mariano_p": ("DM p", ".3f"),
    "rank_ic": ("rank IC", ".3f"),
    "rank_ic_t": ("IC t", ".1f"),
    "sharpe": ("Sharpe", ".2f"),
}


@contextmanager
def progress_bar() -> Iterator[None]:
    """Shows the progress of the block on standard error, if that is a terminal."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), *Progress.get_default_columns()[1:]
    began = time.monotonic()
    tasks: dict[str, TaskID] = {}
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bars:

        def show(task: str, done: int, total: int) -> None:
            if task not in tasks:
                tasks[task] = bars.add_task(printable(task), visible=False)
            visible = done < total and time.monotonic() - began > QUIET_SECONDS
            bars.update(tasks[task], completed=done, total=total, visible=visible)

        with listening(show):
            yield


def printable(text: Any) -> str:
    """Without the control characters by which a name could drive the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", str(text))


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """The first column is set left and the others right. Nothing is cut, however narrow the terminal."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *others in lines:
        print(first.ljust(widths[0]), *map(str.rjust, others, widths[1:]), sep="  ")


def print_result(result: "Result") -> None:
    """The verdict, the table of models, and what should worry the reader."""
    import pandas as pd

    from quantpls.reporting.verdict import verdict_lines

    print(printable("\n".join(verdict_lines(result))), end="\n\n")
    table = result.summary()
    shown = [name for name in _COLUMNS if name in table and table[name].notna().any()]
    rows = [
        [" ".join(name) if isinstance(name, tuple) else name]
        + ["" if pd.isna(row[column]) else format(row[column], _COLUMNS[column][1]) for column in shown]
        for name, row in table.head(MOST_ROWS).iterrows()
    ]
    print_table(
        ["signal" if result.kind == "backtest" else "model", *(_COLUMNS[name][0] for name in shown)], rows
    )
    if len(table) > MOST_ROWS:
        print(f"... and {len(table) - MOST_ROWS} more in summary.json")
    if "clark_west_p" in shown:
        benchmark, headline = result.metrics["benchmark"], result.metrics["headline"]
        print(printable(f"CW: Clark-West against {benchmark}. DM: Diebold-Mariano against {headline}."))
    for warning in result.metrics["warnings"]:
        print(printable(f"Note: {warning['message']}"))
