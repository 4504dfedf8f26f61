"""The newest forecasts and books of a result, a row for each asset."""

from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    from quantpls.results.result import Result


def latest(result: "Result") -> pl.DataFrame:
    by_date = result.frame("rows_by_date")
    newest = None
    if "forecasts" in result.tables:
        newest = result.frame("forecasts").filter(pl.col("date") == pl.col("date").max())
    for table, prefix in (("positions", ""), ("planned_book", "planned_")):
        if table in result.tables:
            book = result.frame(table)
            book = book.filter(date=by_date["date"][-1]) if "date" in book else book
            models = result.frame("portfolio")["model"].unique(maintain_order=True).to_list()
            newest = _with_book(
                newest, book, models or book["model"].unique(maintain_order=True).to_list(), prefix
            )
    if newest is None:
        return by_date.tail(1)
    date = newest["date"].max() if "date" in newest and newest.height else None
    newest = newest.with_columns(
        date=pl.lit(pl.Series([date or by_date["date"][-1]], dtype=by_date["date"].dtype)).first()
    )
    return newest.select("date", pl.exclude("date"))


def _with_book(
    newest: pl.DataFrame | None, book: pl.DataFrame, models: list[str], prefix: str
) -> pl.DataFrame:
    """Names that are only being sold get a row too."""
    if "asset" not in book:
        sums = {
            f"{model}_{prefix}{column}": pl.lit(book.filter(model=model)[column].sum(), pl.Float64)
            for model in models
            for column in ("weight", "trade")
        }
        return pl.DataFrame().select(**sums) if newest is None else newest.with_columns(**sums)
    assets = book.select("asset").unique()
    newest = (
        assets
        if newest is None
        else newest.join(assets, on="asset", how="full", coalesce=True, maintain_order="left")
    )
    newest = newest.sort("asset", maintain_order=True).with_columns(
        pl.selectors.by_name(
            [f"{model}_{each}" for model in models for each in ("weight", "trade")], require_all=False
        ).fill_null(0.0)
    )
    parts = book.partition_by("model", as_dict=True)
    columns = []
    for model in models:
        own = newest.select("asset").join(
            parts.get((model,), book.clear()), on="asset", how="left", maintain_order="left"
        )
        columns += [own[each].fill_null(0.0).alias(f"{model}_{prefix}{each}") for each in ("weight", "trade")]
    return newest.with_columns(columns)
