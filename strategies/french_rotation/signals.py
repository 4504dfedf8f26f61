"""Signals from each portfolio's own past returns."""

import polars as pl

from quantpls import signals


def build(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(
        **{f"ret_{months}": signals.momentum(frame, "ret", months) for months in (1, 3, 6)},
        **{f"mom_{months}": signals.momentum(frame, "ret", months, skip=1) for months in (9, 12)},
        mom_36_12=signals.momentum(frame, "ret", 36, skip=12),
        mom_60_12=signals.momentum(frame, "ret", 60, skip=12),
        **{f"vol_{months}": signals.volatility(frame, "ret", months) for months in (12, 36)},
        beta_36=signals.beta(frame, "ret", "mkt_rf", 36),
        season=signals.seasonality(frame, "ret", period=12, cycles=5),
    )
