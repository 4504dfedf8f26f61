"""Times whole studies beside a hand-written ikpls loop: python -m research.benchmarks.engine [WORKLOAD ...]

Each workload runs in a process of its own. The loop is timed on a spread of windows and scaled up, with
whichever ikpls algorithm and number of BLAS threads is fastest, and must give the same forecasts.
"""

import argparse
import itertools
import multiprocessing
import resource
import sys
import timeit
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import quantpls as qp
from research.benchmarks.peer import one_window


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


def peak_bytes() -> int:
    """The most memory that this process has held."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def measure(name: str) -> str:
    load = WORKLOADS[name]
    frame = make_frame(load)
    study = make_study(load, frame)
    forecasts = study.run().forecasts
    peak, size = peak_bytes(), frame.memory_usage().sum()
    ours = float(np.median(timeit.repeat(lambda: study.run().forecasts, number=1, repeat=5)))

    x = np.ascontiguousarray(frame.filter(like="x"))
    panel, plan = study.panel(), study.planned()
    spread = 3 if load.assets > 1 else 20
    sampled = (2 * np.arange(spread) + 1) * len(plan) // (2 * spread)

    def loop(windows: np.ndarray, algorithm: int, threads: int | None) -> float:
        with threadpool_limits(threads):
            began = timeit.default_timer()
            labels, gaps = panel.responses[0].labels, load.missing > 0
            found = [one_window(x, labels, panel.bounds, plan, window, gaps, algorithm) for window in windows]
            seconds = timeit.default_timer() - began
        expected = forecasts.loc[forecasts["window"].isin(windows), ["pls", "pcr"]].to_numpy().T
        np.testing.assert_allclose(np.hstack(found), expected, atol=1e-9)
        return seconds / len(windows) * len(plan)

    trial = sampled[:: spread // 3] if load.assets == 1 else sampled[:1]
    loop(trial, 1, 1)
    peer = loop(sampled, *min(itertools.product((1, 2), (1, None)), key=lambda way: loop(trial, *way)))
    np.nan_to_num(x, copy=False)
    floor = float(np.median(timeit.repeat(lambda: x.T @ x, number=1, repeat=5)))
    large = load.assets > 1
    return (
        f"| {name} | {ours:.3f} | {peer:.1f} | {peer / ours:,.0f}× | {load.goal:,}× | "
        f"{f'{ours / floor:.1f}' if large else ''} | {peak / 1e6:,.0f} | "
        f"{f'{peak / size:.1f}×' if large else ''} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"any of {', '.join(WORKLOADS)}; by default all")
    print("| workload | quantpls (s) | ikpls loop (s) | ratio | goal | floors | peak (MB) | peak / input |")
    print("| --- |" + " ---: |" * 7)
    for name in parser.parse_args().workloads or WORKLOADS:
        with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as process:
            print(process.submit(measure, name).result(), flush=True)


if __name__ == "__main__":
    main()
