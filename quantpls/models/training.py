"""Imputation, centring and scaling, and the standardised problem that every method solves."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from quantpls.arrays import Floats, divide
from quantpls.models.eigen import leading_eigenpairs
from quantpls.models.sample import Sample

# A direction with less than this share of the signals' total variance is beyond the rank.
RANK_TOLERANCE = 1e-10


@dataclass(frozen=True)
class Training:
    """B regressions of q labels on p signals, all imputed, centred and scaled.

    The signals' covariance is given either as a matrix, or, with more signals than rows, by `rows` such
    that it is `rows @ rows.mT`. A constant signal is all zeros.
    """

    xy: Floats
    """(B, q, p): the covariance of each label with each signal."""
    label_variances: Floats  # (B, q)
    variances: Floats  # (B, p)
    covariance: Floats | None  # (B, p, p)
    rows: Floats | None  # (B, p, n)
    joint: bool = True
    """Whether the labels share their components, as in PLS2, or are separate problems."""
    before_controls: "Training | None" = None
    """The same signals before controls were regressed out of them."""

    @cached_property
    def total_variance(self) -> Floats:
        """(B, 1)."""
        return (self.before_controls or self).variances.sum(axis=-1, keepdims=True)

    def times(self, directions: Floats) -> Floats:
        """The covariance of each signal with the scores along `directions` (B, k, p)."""
        if self.rows is None:
            assert self.covariance is not None
            return directions @ self.covariance
        return (directions @ self.rows) @ self.rows.mT

    def principal_axes(self, count: int) -> tuple[Floats, Floats]:
        """Variances (B, count) and unit directions (B, count, p), largest first; zeros beyond the rank."""
        if self.rows is None:
            assert self.covariance is not None
            variances, axes = leading_eigenpairs(self.covariance, count)
        else:
            variances, scores = leading_eigenpairs(self.rows.mT @ self.rows, count)
            axes = (scores @ self.rows.mT) * divide(np.ones(1), np.sqrt(np.abs(variances)))[..., None]
        real = variances > RANK_TOLERANCE * self.total_variance
        return variances * real, axes * real[..., None]


class Preprocessing(NamedTuple):
    """What a batch of fits learned from its rows. Signals: (B, p). Labels: (B, q)."""

    fill: Floats
    """What stands in for a missing value."""
    offset: Floats
    """The imputed signal's mean, less `fill`. Kept apart, as their sum would round it away."""
    multiplier: Floats
    """1 over the scale; 0 for a constant signal."""
    low: Floats
    high: Floats
    label_mean: Floats
    label_scale: Floats

    def in_own_units(self, coefficients: Floats) -> Floats:
        """From coefficients (B, k, q, p) of the standardised problem."""
        return coefficients * (self.label_scale[:, :, None] * self.multiplier[:, None, :])[:, None]


def unless_negligible(offset: Floats, low: Floats, high: Floats) -> Floats:
    """Zeros for a fit whose offsets are only the rounding of its means: their squares would be lost."""
    return offset * ((high > low) & (np.abs(offset) > 1e-12 * (high - low))).any(axis=-1, keepdims=True)


def standardise(
    sample: Sample, scale: bool, fill: Floats | None = None, joint: bool = True, scale_labels: bool = True
) -> tuple[Preprocessing, Training]:
    """Learns the preprocessing from `sample`. Gaps take `fill` (B, p), by default the observed means.

    Variances are over the total weight, with no correction of degrees of freedom: no forecast depends on it.
    """
    low, high = sample.bounds()
    fill = sample.signal_means() if fill is None else fill
    label_mean = sample.label_means()
    _, signals, loose = sample.signals.shape
    rows = covariance = None
    if sample.core is None and loose < signals:
        rows, y = sample.loose_rows(fill, label_mean)
        yz, sums, squares = y @ rows.mT, np.vecdot(y, y[:, :1]), np.vecdot(y, y)
        weight = sums[:, :1]
        offset = yz[:, 0] / weight
        if (uncentred := unless_negligible(offset, low, high)).any():
            rows -= uncentred[..., None] * y[:, :1]
        spread = np.einsum("bpn,bpn->bp", rows, rows)
    else:
        covariance, yz, sums, squares = sample.products(fill, label_mean)
        weight = sums[:, :1]
        offset = yz[:, 0] / weight
        if (uncentred := unless_negligible(offset, low, high)).any():
            covariance -= uncentred[:, :, None] * yz[:, :1]
        spread = np.diagonal(covariance, axis1=1, axis2=2)

    variances = spread / weight
    # Squares of values near the limit of floating point overflow; such a signal is left out.
    varies = (high > low) & (variances > 0) & (variances < np.inf)
    variances = np.where(varies, variances, 0.0)
    multiplier = divide(np.ones(1), np.sqrt(variances)) if scale else varies.astype(float)
    factor = (multiplier / np.sqrt(weight))[..., None]
    if covariance is not None:
        covariance *= factor
        covariance *= factor.mT
    if rows is not None:
        rows *= factor

    label_offset = sums[:, 1:] / weight
    label_variances = squares[:, 1:] / weight - label_offset**2
    label_variances = np.where(label_variances > (1e-15 * label_mean) ** 2, label_variances, 0.0)
    # One scale for all labels changes no model, and keeps the arithmetic in range.
    label_scale = np.sqrt(
        label_variances
        if (scale and scale_labels) or not joint
        else label_variances.max(axis=1, keepdims=True)
    )
    label_multiplier = divide(label_variances > 0, label_scale)
    xy = yz[:, 1:] / weight[..., None] - label_offset[..., None] * offset[:, None]
    xy *= label_multiplier[..., None] * multiplier[:, None]
    if not np.isfinite(spread).all() or not np.isfinite(xy).all():
        for array in (covariance, rows, xy, offset):
            if array is not None:
                np.nan_to_num(array, copy=False, posinf=0.0, neginf=0.0)

    label_scale = np.broadcast_to(label_scale, label_mean.shape)
    return (
        Preprocessing(fill, offset, multiplier, low, high, label_mean + label_offset, label_scale),
        Training(
            xy, label_variances * label_multiplier**2, variances * multiplier**2, covariance, rows, joint
        ),
    )
