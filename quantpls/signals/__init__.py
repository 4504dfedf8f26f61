"""Building blocks for signals. They look only backwards, and count calendar dates, never rows.

Each takes a polars or pandas frame and a column (a name, an expression or a series), and returns a series in
the frame's row order. Inside `prepare` the study's date and asset columns are used; elsewhere pass `date`
and `asset`, unless they have those names.
"""

from quantpls.signals.across import neutralize, winsorize
from quantpls.signals.history import (
    beta,
    difference,
    lag,
    momentum,
    moving_average_gap,
    returns_from_prices,
    reversal,
    seasonality,
    volatility,
)
from quantpls.signals.releases import join_as_of

__all__ = [
    "beta",
    "difference",
    "join_as_of",
    "lag",
    "momentum",
    "moving_average_gap",
    "neutralize",
    "returns_from_prices",
    "reversal",
    "seasonality",
    "volatility",
    "winsorize",
]
