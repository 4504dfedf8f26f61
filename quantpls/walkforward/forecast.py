"""Applies each window's fit to the rows that it forecasts."""

from dataclasses import dataclass

import numpy as np

from quantpls.arrays import CACHE_CELLS, Floats, Integers, equal_length_batches
from quantpls.data.store import SignalStore
from quantpls.models.training import Preprocessing
from quantpls.progress import report_progress
from quantpls.threads import Workers
from quantpls.walkforward.fits import Fits


@dataclass(frozen=True)
class Predictions:
    """Forecasts less the historical mean, (methods, q, rows), for the rows from the first fit on."""

    values: Floats
    unclamped: Floats
    clamped_cells: int


def predict(signals: SignalStore, bounds: Integers, fits: Fits, clip: bool, pool: Workers) -> Predictions:
    """Window w forecasts the panel rows from `bounds[w]` up to `bounds[w + 1]`."""
    learned = fits.preprocessing
    (windows, labels), count = learned.label_mean.shape, learned.fill.shape[1]
    coefficients = np.concatenate(
        [np.empty((windows, 0, count)), *(each.coefficients for each in fits.methods.values())], axis=1
    )
    level = np.matvec(coefficients, learned.offset)[..., None]
    low, high = clamp_limits(learned)
    values = np.empty((coefficients.shape[1], bounds[-1] - bounds[0]))
    unclamped = np.empty_like(values) if clip else values
    piece_window, piece_start, piece_length = _pieces(bounds, max(1024, 2 * CACHE_CELLS // count))

    def do(pieces: Integers) -> int:
        own = piece_window[pieces]
        rows = piece_start[pieces, None] + np.arange(piece_length[pieces[0]])
        z = less_fill(signals.read(rows).swapaxes(0, 1), learned.fill[own])
        rows -= bounds[0]
        clamped = 0
        if clip:
            unclamped[:, rows] = (coefficients[own] @ z - level[own]).swapaxes(0, 1)
            whole, z = z, np.clip(z, low[own, :, None], high[own, :, None])
            clamped = int(np.count_nonzero(whole != z))
        # BLAS rounds rows differently by their position, and equal signals must give equal forecasts.
        values[:, rows] = (np.einsum("bkp,bpn->bkn", coefficients[own], z) - level[own]).swapaxes(0, 1)
        return clamped

    work = list(equal_length_batches(piece_length, 2 * CACHE_CELLS // count))
    clamped_cells = 0
    for done, clamped in enumerate(pool.map(do, work), 1):
        clamped_cells += clamped
        report_progress("Forecasting", done, len(work))
    shape = (len(fits.methods), labels, values.shape[1])
    return Predictions(values.reshape(shape), unclamped.reshape(shape), clamped_cells)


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
