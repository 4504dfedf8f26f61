"""Simulated data whose truth is known."""

from typing import TYPE_CHECKING

import numpy as np

from quantpls.arrays import Floats
from quantpls.errors import QuantplsError

if TYPE_CHECKING:
    import pandas as pd

FACTORS = 3


def simulate_linear(
    n: int = 40, p: int = 10, q: int = 1, noise: float = 0.1, seed: int | None = 0
) -> tuple[Floats, Floats, Floats]:
    """X (n, p), Y (n, q) and B (p, q), where Y = XB + E.

    X is standard normal, B uniform on (−1, 1), and E normal with deviation `noise`, all independent.
    """
    _require(
        min(n, p, q) >= 1 and noise >= 0,
        f"n, p, q = {n, p, q} must be at least 1, and noise = {noise} at least 0.",
    )
    rng = np.random.default_rng(seed)
    x, b = rng.normal(size=(n, p)), rng.uniform(-1, 1, (p, q))
    return x, x @ b + noise * rng.normal(size=(n, q)), b


def simulate_panel(
    dates: int = 240,
    assets: int = 200,
    signals: int = 20,
    skill: float = 0.01,
    persistence: float = 0.9,
    missing: float = 0.05,
    delisting: float = 0.005,
    *,
    tail_degrees: float | None = None,
    shock_correlation: float = 0.0,
    truth: bool = False,
    seed: int | None = 0,
) -> "pd.DataFrame":
    """A monthly panel of `date`, `asset`, `ret` and `signal_01` ...; with one asset, a series.

    The signals are noisy mixes of three factors, and the quietest factor forecasts the next return.

    Args:
        skill: the share of the variance of the next return that this factor explains.
        persistence: the autocorrelation of every factor and signal.
        missing: the share of signal values that are missing.
        delisting: the chance, each date, that an asset is replaced by a new one.
        tail_degrees: makes return shocks Student's t with so many degrees of freedom.
        shock_correlation: between a return's shock and the same date's shock to the first factor.
        truth: adds `expected`, the expected value of the next return.
    """
    import pandas as pd
    from scipy.signal import lfilter

    _require(
        min(dates, assets, signals) >= 1,
        f"dates, assets, signals = {dates, assets, signals} must be at least 1.",
    )
    for name, share in {
        "skill": skill,
        "persistence": persistence,
        "missing": missing,
        "delisting": delisting,
    }.items():
        _require(0 <= share < 1, f"{name} = {share} must be at least 0 and below 1.")
    _require(abs(shock_correlation) <= 1, f"shock_correlation = {shock_correlation} must be from -1 to 1.")
    _require(tail_degrees is None or tail_degrees > 2, f"tail_degrees = {tail_degrees} must be above 2.")
    rng = np.random.default_rng(seed)
    shape = (dates + 1, assets)

    def shocks(size: tuple[int, ...]) -> Floats:
        if tail_degrees is None:
            return rng.normal(size=size)
        return rng.standard_t(tail_degrees, size) * np.sqrt(1 - 2 / tail_degrees)

    def persistent(innovations: Floats) -> Floats:
        """Of variance 1 from the first date on."""
        innovations[..., 1:, :] *= np.sqrt(1 - persistence**2)
        return lfilter([1], [1, -persistence], innovations, axis=-2)

    surprise = np.sqrt(0.75) * shocks(shape) + 0.5 * shocks((dates + 1, 1)) if assets > 1 else shocks(shape)
    innovations = rng.normal(size=(FACTORS, *shape))
    innovations[0] = shock_correlation * surprise + np.sqrt(1 - shock_correlation**2) * innovations[0]
    factors = persistent(innovations)
    volatility = 0.08 if assets > 1 else 0.045
    expected = 0.006 + volatility * np.sqrt(skill) * factors[-1]
    returns = np.maximum(expected[:-1] + volatility * np.sqrt(1 - skill) * surprise[1:], -0.99)

    columns: dict[str, object] = {
        "date": pd.date_range("2000-01-31", periods=dates, freq="ME", unit="us").repeat(assets)
    }
    if assets > 1:
        generation = np.cumsum(rng.random((dates, assets)) < delisting, axis=0)
        numbers, place = np.unique(generation * assets + np.arange(assets), return_inverse=True)
        columns["asset"] = pd.array([f"A{number:05}" for number in numbers], dtype="str").take(place.ravel())
    columns["ret"] = returns.ravel()
    for number, loadings in enumerate(rng.normal(size=(signals, FACTORS)) * [1.0, 0.7, 0.4], 1):
        values = (np.tensordot(loadings, factors, 1) + persistent(rng.normal(size=shape)))[1:].ravel()
        columns[f"signal_{number:02}"] = np.where(rng.random(values.size) < missing, np.nan, values)
    if truth:
        columns["expected"] = expected[1:].ravel()
    return pd.DataFrame(columns)


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise QuantplsError(message)
