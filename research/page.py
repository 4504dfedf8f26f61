"""Prints a study's tables and, with `--write`, puts them into its page."""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure


def arguments(description: str | None, **files: str) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    for name, meaning in files.items():
        parser.add_argument(name, type=Path, help=meaning)
    parser.add_argument("--write", action="store_true", help="update the page's tables and figures")
    return parser


def markdown(table: pd.DataFrame, digits: int) -> str:
    def shown(value: object) -> str:
        if isinstance(value, float):
            return "" if pd.isna(value) else f"{value:.2e}" if abs(value) >= 1e6 else f"{value:,.{digits}f}"
        return str(value)

    rules = ["---:" if place else "---" for place in range(table.shape[1])]
    rows = [table.columns, rules, *table.itertuples(index=False)]
    return "\n".join(f"| {' | '.join(map(shown, row))} |" for row in rows)


def publish(
    page: str | Path, options: Namespace, tables: Mapping[str, pd.DataFrame], digits: int = 2
) -> None:
    """Each table replaces the one that follows `<!-- NAME -->` in the Markdown file beside `page`."""
    file = Path(page).with_suffix(".md")
    for name, table in tables.items():
        print(f"{name}\n{(text := markdown(table, digits))}\n", flush=True)
        if options.write:
            before, after = file.read_text(encoding="utf-8").split(marker := f"<!-- {name} -->\n")
            file.write_text(
                before + marker + text + "\n" + re.sub(r"\A(\|.*\n)*", "", after), encoding="utf-8"
            )


def save_figure(figure: Figure, page: str | Path, options: Namespace) -> None:
    if options.write:
        figure.savefig(Path(page).with_suffix(".png"), dpi=110, metadata={"Software": None})
