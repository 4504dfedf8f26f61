"""IC and quantile returns by alphalens-reloaded, which the `benchmark` extra installs."""

import contextlib
import io
import time

import pandas as pd
from alphalens import performance, utils


def analyse(frame: pd.DataFrame, signal: str) -> tuple[pd.DataFrame, float]:
    """By date, the rank IC and each quintile's mean return; and the seconds that alphalens took."""
    # alphalens wants a calendar of days.
    days = pd.date_range("2000-01-01", periods=frame["date"].nunique())
    frame = frame[["asset", "ret", signal]].assign(date=days[frame["date"].factorize(sort=True)[0]])
    prices = (1 + frame.pivot(index="date", columns="asset", values="ret")).cumprod()
    factor = frame.set_index(["date", "asset"])[signal]

    began = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        clean = utils.get_clean_factor_and_forward_returns(factor, prices, periods=(1,), filter_zscore=None)
    ic = performance.factor_information_coefficient(clean)
    means = performance.mean_return_by_quantile(clean, by_date=True, demeaned=False)[0]
    taken = time.perf_counter() - began

    by_quantile = means.reset_index().pivot(index="date", columns="factor_quantile", values="1D")
    return ic.set_axis(["rank_ic"], axis=1).join(by_quantile), taken
