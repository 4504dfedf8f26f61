"""Regression on components taken one at a time, from covariances alone (Dayal and MacGregor, 1997).

PLS, sparse PLS, PCR and the three-pass filter differ only in the direction that they choose next.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from quantpls.arrays import Floats, divide
from quantpls.models.training import RANK_TOLERANCE, Training

# Covariance below this share of its upper bound is rounding error.
COVARIANCE_TOLERANCE = 1e-14
_TINY = np.finfo(float).tiny


class Components(NamedTuple):
    """k components for each of B fits; all zeros for one beyond the rank.

    d is 1 where the q labels share their components, and q where each has its own.
    """

    weights: Floats  # W (B, k, d, p): unit directions in the deflated signals
    rotations: Floats  # R (B, k, d, p): the same scores from the undeflated signals
    loadings: Floats  # P (B, k, d, p)
    label_loadings: Floats  # (B, k, q)
    variances: Floats  # (B, k, d): of the scores

    @property
    def coefficients(self) -> Floats:
        """(B, k, q, p): the regression on the first 1, 2, ... k components."""
        path = self.label_loadings[..., None] * self.rotations
        for h in range(1, path.shape[1]):
            path[:, h] += path[:, h - 1]
        return path

    @property
    def explained(self) -> Floats:
        """(B, k, q): the variance of each label that each component explains."""
        return self.label_loadings**2 * self.variances


def extract(training: Training, count: int, direction: Callable[[int, Floats], Floats]) -> Components:
    """`direction(h, xy)` gives (B, d, p), of any length, from the covariances left after h components."""
    xy = training.xy.copy()
    batch, labels, signals = xy.shape
    own = 1 if training.joint else labels
    weights, rotations, loadings = np.empty((3, count, batch, own, signals))
    label_covariances, variances = np.empty((count, batch, labels)), np.empty((count, batch, own))
    all_rotations, all_loadings = rotations.transpose(1, 2, 0, 3), loadings.transpose(1, 2, 0, 3)
    least_variance = RANK_TOLERANCE * training.total_variance
    for h in range(count):
        w = unit(direction(h, xy))
        r = w - np.vecmat(np.matvec(all_loadings[:, :, :h], w), all_rotations[:, :, :h]) if h else w
        covariances = training.times(r)
        variance = np.vecdot(r, covariances)
        real = variance > least_variance
        if not real.all():
            w, r, variance = w * real[..., None], r * real[..., None], np.where(real, variance, np.inf)
        np.divide(covariances, variance[..., None], out=loadings[h])
        covariance = label_covariances[h] = np.vecdot(xy, r)
        xy -= covariance[..., None] * loadings[h]
        weights[h], rotations[h], variances[h] = w, r, variance
    found = (
        weights,
        rotations,
        loadings,
        label_covariances / variances,
        np.where(variances < np.inf, variances, 0),
    )
    return Components(*(each.swapaxes(0, 1) for each in found))


def unit(vectors: Floats) -> Floats:
    """Scaled to length 1 along the last axis; zeros stay zeros."""
    return vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors)), _TINY)[..., None]


def with_fixed_sign(vectors: Floats) -> Floats:
    """Turned so that the entry of largest size is positive, where the sign is otherwise arbitrary."""
    return vectors * np.sign(np.take_along_axis(vectors, np.abs(vectors).argmax(axis=-1)[..., None], axis=-1))


def greatest_covariance(training: Training, xy: Floats) -> Floats:
    """The direction (B, d, p) that covaries most with the labels; zeros where no covariance is left."""
    if training.joint and xy.shape[1] > 1:
        label_weights = np.linalg.eigh(xy @ xy.mT).eigenvectors[:, None, :, -1]
        xy = with_fixed_sign(label_weights @ xy)
    # No standardised label has a variance above 1, so the signals' variance bounds the covariance.
    left = np.vecdot(xy, xy) > COVARIANCE_TOLERANCE**2 * training.total_variance
    return xy if left.all() else xy * left[..., None]


def importance(weights: Floats, explained: Floats) -> Floats:
    """VIP (..., p) from weights (..., k, p) and the components' summed squared label correlations."""
    return np.sqrt(
        weights.shape[-1] * divide(np.vecmat(explained, weights**2), explained.sum(axis=-1)[..., None])
    )
