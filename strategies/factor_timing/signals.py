"""Each factor's own recent return and risk."""

import polars as pl

from quantpls import signals


def build(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(
        **{f"mom_{months}": signals.momentum(frame, "ret", months) for months in (1, 3, 6, 12, 36, 60)},
        **{f"vol_{months}": signals.volatility(frame, "ret", months) for months in (12, 36)},
    )
