"""Parquet panels that are streamed, from the command line, report included. They need 15 GB of disk."""

import tempfile
from argparse import Namespace
from pathlib import Path

import numpy as np
import polars as pl

from research.benchmarks.timing import apart, command

# Dates, assets, signals, the share missing, and the type.
PANELS = {
    "a tenth of the rows": (360, 460, 300, 0.1, np.float64),
    "4 GB, with gaps": (360, 4600, 300, 0.1, np.float64),
    "Gu, Kelly and Xiu's size": (720, 5140, 920, 0, np.float32),
}
STUDY = """
data = { source = "parts", asset = "asset", signals = "x*" }
target = { returns = "ret", horizon = 1 }
windows = { min_train = 120, refit_every = "year" }
"""


def write_parts(folder: Path, dates: int, assets: int, signals: int, missing: float, kind: type) -> None:
    """One file for each year."""
    rng = np.random.default_rng(0)
    loadings, rows = rng.normal(size=(signals, 3)).astype(kind) / 2, 12 * assets
    for year in range(1950, 1950 + dates // 12):
        values = loadings @ rng.standard_normal((3, rows), kind)
        values += rng.standard_normal(values.shape, kind)
        if missing:
            values[rng.random(values.shape, np.float32) < missing] = np.nan
        keys = {
            "date": np.repeat(100 * year + np.arange(1, 13), assets),
            "asset": np.tile(np.arange(assets), 12),
        }
        columns = (
            keys | {"ret": rng.normal(0, 0.1, rows)} | {f"x{at}": each for at, each in enumerate(values)}
        )
        pl.DataFrame(columns).write_parquet(folder / f"{year}.parquet", compression="lz4")


def measure(name: str) -> dict[str, object]:
    dates, assets, signals, _, kind = PANELS[name]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "parts").mkdir()
        (folder / "study.toml").write_text(STUDY)
        apart(write_parts, folder / "parts", *PANELS[name])
        taken, peak = command("run", folder / "study.toml", "--out", folder / "run")
    return {
        "panel": name,
        "dates × assets × signals": f"{dates} × {assets:,} × {signals}",
        "signals (GB)": f"{dates * assets * signals * np.dtype(kind).itemsize / 1e9:.1f}",
        "seconds": f"{taken:.0f}",
        "peak (GB)": f"{peak / 1e9:.2f}",
    }


def rows(options: Namespace) -> list[dict[str, object]]:
    return [measure(name) for name in PANELS if options.only in name]
