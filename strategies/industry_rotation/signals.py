"""Momentum at several speeds, risk and seasonality, from each industry's own returns."""

import polars as pl

from quantpls import signals


def build(frame: pl.DataFrame) -> pl.DataFrame:
    market = pl.col("ret").mean().over("date")
    spans = [(1, 0), (3, 0), (6, 1), (12, 1), (12, 6), (36, 12), (60, 12)]
    return frame.with_columns(
        **{f"mom_{months}_{skip}": signals.momentum(frame, "ret", months, skip) for months, skip in spans},
        vol_12=signals.volatility(frame, "ret", 12),
        beta_36=signals.beta(frame, "ret", market, 36),
        season=signals.seasonality(frame, "ret", period=12, cycles=10, min_observed=5),
    )
