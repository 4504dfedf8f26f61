"""One signal beside the catalog's 14 standard predictors."""

import polars as pl

from quantpls import signals


def build(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(trend=signals.moving_average_gap(frame, "price", 12))
