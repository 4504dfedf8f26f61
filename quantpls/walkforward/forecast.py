"""Applies each window's fit to the rows that it forecasts."""

from typing import NamedTuple

import numpy as np

from quantpls.arrays import CACHE_CELLS, Floats, Integers
from quantpls.compiled import compiled
from quantpls.data.store import SignalStore
from quantpls.models.training import Preprocessing
from quantpls.progress import report_progress
from quantpls.threads import Workers
from quantpls.walkforward.fits import Fits

# The forecasts of so many rows stay in the cache while each signal is added to them.
PIECE_ROWS = 512


class Predictions(NamedTuple):
    """Forecasts less the historical mean, (methods × q, rows)."""

    values: Floats
    unclamped: Floats
    clamped_cells: int


class Forecaster(NamedTuple):
    """The linear models of W windows."""

    coefficients: Floats  # (W, methods × q, p)
    fill: Floats  # (W, p)
    offset: Floats
    low: Floats
    high: Floats
    clip: bool

    @classmethod
    def of(cls, fits: Fits, clip: bool) -> "Forecaster":
        learned = fits.preprocessing
        each = [learned.fill[:, None][:, :0], *(own.coefficients for own in fits.methods.values())]
        coefficients = np.ascontiguousarray(np.concatenate(each, axis=1))
        return cls(coefficients, learned.fill, learned.offset, *clamp_limits(learned), clip)

    def of_windows(self, windows: Integers) -> "Forecaster":
        arrays = self.coefficients, self.fill, self.offset, self.low, self.high
        return Forecaster(*(each[windows] for each in arrays), self.clip)  # type: ignore[call-arg, arg-type]

    def predict(self, signals: SignalStore, bounds: Integers, pool: Workers) -> Predictions:
        """Window w forecasts the rows of `signals` from `bounds[w]` up to `bounds[w + 1]`."""
        values = np.empty((self.coefficients.shape[1], bounds[-1] - bounds[0]))
        unclamped = np.empty_like(values) if self.clip else values
        level, places = np.matvec(self.coefficients, self.offset), bounds - bounds[0]
        size = max(2048, 2 * CACHE_CELLS // self.fill.shape[1])

        def do(first: int) -> int:
            z = signals.read(bounds[0] + np.arange(first, min(first + size, places[-1])))
            window = places.searchsorted(first, side="right") - 1
            return _predict(self, level, places, window, first, np.ascontiguousarray(z), values, unclamped)

        work = range(0, places[-1], size)
        clamped_cells = 0
        for done, clamped in enumerate(pool.map(do, work), 1):
            clamped_cells += clamped
            report_progress("Forecasting", done, len(work))
        return Predictions(values, unclamped, clamped_cells)


@compiled
def _predict(
    models: Forecaster,
    level: Floats,
    bounds: Integers,
    window: int,
    first: int,
    signals: Floats,
    values: Floats,
    unclamped: Floats,
) -> int:
    """Forecasts from `signals` (p, n), the rows from `first` on, and counts the values that it clamps.

    BLAS would round rows differently by their position, and equal signals must give equal forecasts.
    """
    start, clamped = first, 0
    while start < first + signals.shape[1]:
        while bounds[window + 1] <= start:
            window += 1
        stop = min(bounds[window + 1], first + signals.shape[1], start + PIECE_ROWS)
        coefficients = models.coefficients[window]
        for k in range(len(values)):
            for row in range(start, stop):
                unclamped[k, row], values[k, row] = 0.0, -level[window, k]
        for j in range(len(signals)):
            z, outside = signals[j, start - first : stop - first], 0
            fill, low, high = models.fill[window, j], models.low[window, j], models.high[window, j]
            for i in range(len(z)):
                z[i] = value = z[i] - fill if z[i] == z[i] else 0.0
                outside += (value < low) | (value > high)
            if models.clip and outside:
                clamped += outside
                for i in range(len(z)):
                    if (z[i] < low) | (z[i] > high):
                        inside = low if z[i] < low else high
                        for k in range(len(values)):
                            unclamped[k, start + i] += coefficients[k, j] * (z[i] - inside)
                        z[i] = inside
            for k in range(len(values)):
                total, coefficient = values[k, start:stop], coefficients[k, j]
                for i in range(len(z)):
                    total[i] += coefficient * z[i]
        for k in range(len(values) if models.clip else 0):
            for row in range(start, stop):
                unclamped[k, row] += values[k, row]
        start = stop
    return clamped


def clamp_limits(learned: Preprocessing) -> tuple[Floats, Floats]:
    """The training range of each signal, less its fill; no limit for one that was never observed."""
    unseen = np.isnan(learned.low)
    return np.where(unseen, -np.inf, learned.low - learned.fill), np.where(
        unseen, np.inf, learned.high - learned.fill
    )
