"""The simulated studies that the benchmarks time."""

from typing import NamedTuple

import numpy as np
import pandas as pd

import quantpls as qp


class Workload(NamedTuple):
    dates: int
    assets: int
    signals: int
    missing: float
    horizon: int
    windows: dict[str, int]
    goal: int
    daily: bool = False


WORKLOADS = {
    "series": Workload(1100, 1, 15, 0, 12, {"min_train": 240}, 60),
    "series-rolling": Workload(1100, 1, 15, 0, 12, {"max_train": 240}, 25),
    "macro": Workload(780, 1, 126, 0.02, 3, {"min_train": 240}, 12),
    "macro-rolling": Workload(780, 1, 126, 0.02, 3, {"max_train": 240}, 4),
    "panel": Workload(360, 3000, 100, 0.1, 3, {"min_train": 120}, 1000),
    "panel-rolling": Workload(360, 3000, 100, 0.1, 3, {"max_train": 120}, 300),
    "wide": Workload(600, 1, 2000, 0, 1, {"min_train": 240}, 4),
    "daily-rolling": Workload(2520, 500, 40, 0.05, 5, {"max_train": 756}, 100, daily=True),
}


def make_frame(load: Workload, seed: int = 0) -> pd.DataFrame:
    """Signals that share three factors, one of which forecasts the next return a little."""
    rng = np.random.default_rng(seed)
    rows = load.dates * load.assets
    factors = rng.normal(size=(3, rows))
    values = np.empty((load.signals, rows))
    for signal in values:
        signal[:] = rng.normal(size=3) @ factors / 2 + rng.normal(size=rows)
        signal[rng.random(rows) < load.missing] = np.nan
    frame = pd.DataFrame(values.T, columns=[f"x{number}" for number in range(load.signals)], copy=False)
    dates = pd.date_range("1930-01-31", periods=load.dates, freq="B" if load.daily else "ME")
    return frame.assign(
        date=dates.repeat(load.assets),
        asset=np.tile([f"A{number:05}" for number in range(load.assets)], load.dates),
        ret=0.003 * np.roll(factors[2], load.assets) + 0.05 * rng.normal(size=rows),
    )


def make_study(load: Workload, source: object) -> qp.Study:
    data = qp.Data(source, asset="asset" if load.assets > 1 else None, signals="x*")
    return qp.Study(data, qp.Target(returns="ret", horizon=load.horizon), qp.Windows(**load.windows))
