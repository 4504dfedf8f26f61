"""Daily signals from returns, or from closing prices that are adjusted for splits and dividends."""

import polars as pl

from quantpls import signals


def build(frame: pl.DataFrame) -> pl.DataFrame:
    returns = frame["ret"] if "ret" in frame else signals.returns_from_prices(frame, "close")
    spans = [(1, 0), (5, 0), (21, 0), (63, 5), (126, 21), (252, 21)]
    return frame.with_columns(
        **{
            f"mom_{days}": signals.momentum(
                frame, returns, days, skip, min_observed=max(1, (days - skip) * 4 // 5)
            )
            for days, skip in spans
        },
        **{
            f"vol_{days}": signals.volatility(frame, returns, days, min_observed=days * 4 // 5)
            for days in (21, 126)
        },
    )
