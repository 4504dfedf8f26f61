"""The `[tests]` table."""

from typing import Literal

from quantpls.settings.base import Count, Settings


class Tests(Settings):
    """How forecasts are tested against each other."""

    __test__ = False  # for pytest, in users' projects too
    table_name = "tests"

    variance: Literal["cosine", "newey_west"] = "cosine"
    """The long-run variance. `newey_west` matches papers, but rejects too often when horizons overlap."""
    lags: Count | None = None
    """The lags of `newey_west`. By default, horizon − 1."""
