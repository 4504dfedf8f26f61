"""Applies each window's fit to the rows that it forecasts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from quantpls.arrays import CACHE_CELLS, Floats, Integers, equal_length_batches
from quantpls.data.store import SignalStore
from quantpls.models.training import Preprocessing
from quantpls.progress import report_progress
from quantpls.threads import Workers
from quantpls.walkforward.fits import Fits


class Predictions(NamedTuple):
    """Forecasts less the historical mean, (methods × q, rows)."""

    values: Floats
    unclamped: Floats
    clamped_cells: int


@dataclass(frozen=True)
class Forecaster:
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
        return cls(np.concatenate(each, axis=1), learned.fill, learned.offset, *clamp_limits(learned), clip)

    def of_windows(self, windows: Integers) -> "Forecaster":
        arrays = self.coefficients, self.fill, self.offset, self.low, self.high
        return Forecaster(*(each[windows] for each in arrays), self.clip)  # type: ignore[call-arg, arg-type]

    def predict(self, signals: SignalStore, bounds: Integers, pool: Workers) -> Predictions:
        """Window w forecasts the rows of `signals` from `bounds[w]` up to `bounds[w + 1]`."""
        level = np.matvec(self.coefficients, self.offset)[..., None]
        values = np.empty((self.coefficients.shape[1], bounds[-1] - bounds[0]))
        unclamped = np.empty_like(values) if self.clip else values
        batch_rows = 2 * CACHE_CELLS // self.fill.shape[1]
        piece_window, piece_start, piece_length = _pieces(bounds, max(2048, 2 * batch_rows))

        def do(pieces: Integers) -> int:
            own = piece_window[pieces]
            coefficients = self.coefficients[own]
            rows = piece_start[pieces, None] + np.arange(piece_length[pieces[0]])
            z = less_fill(signals.read(rows).swapaxes(0, 1), self.fill[own])
            rows -= bounds[0]
            clamped = 0
            if self.clip:
                unclamped[:, rows] = (coefficients @ z - level[own]).swapaxes(0, 1)
                whole, z = z, np.clip(z, self.low[own, :, None], self.high[own, :, None])
                clamped = int(np.count_nonzero(whole != z))
            # BLAS rounds rows differently by their position, and equal signals must give equal forecasts.
            values[:, rows] = (np.einsum("bkp,bpn->bkn", coefficients, z) - level[own]).swapaxes(0, 1)
            return clamped

        work = list(equal_length_batches(piece_length, batch_rows))
        clamped_cells = 0
        for done, clamped in enumerate(pool.map(do, work), 1):
            clamped_cells += clamped
            report_progress("Forecasting", done, len(work))
        return Predictions(values, unclamped, clamped_cells)


def clamp_limits(learned: Preprocessing) -> tuple[Floats, Floats]:
    """The training range of each signal, less its fill; no limit for one that was never observed."""
    unseen = np.isnan(learned.low)
    return np.where(unseen, -np.inf, learned.low - learned.fill), np.where(
        unseen, np.inf, learned.high - learned.fill
    )


def less_fill(values: Floats, fill: Floats) -> Floats:
    """Overwrites `values` (..., p, rows) with their distance from `fill` (..., p), which is 0 in a gap."""
    values -= fill[..., None]
    # Clearing the bits is several times faster than a masked write.
    bits = values.view(np.int64)
    bits *= values == values
    return values


def _pieces(bounds: Integers, most_rows: int) -> tuple[Integers, Integers, Integers]:
    """The window, first row and length of near-equal pieces of each window's rows."""
    rows = np.diff(bounds)
    counts = -(-rows // most_rows)
    window = np.repeat(np.arange(len(rows)), counts)
    place = np.arange(len(window)) - (np.cumsum(counts) - counts)[window]
    first, stop = (rows[window] * (place + step) // counts[window] for step in (0, 1))
    return window, bounds[window] + first, stop - first
