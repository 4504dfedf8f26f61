"""The standardised problem that every method solves."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from quantpls.arrays import Floats, divide
from quantpls.models.eigen import leading_eigenpairs

# A direction with less than this share of the signals' total variance is beyond the rank.
RANK_TOLERANCE = 1e-10
# Covariance below this share of its upper bound is rounding error.
COVARIANCE_TOLERANCE = 1e-14


@dataclass(frozen=True)
class Training:
    """B regressions of q labels on p signals, all imputed, centred and scaled.

    The signals' covariance is given either as a matrix, or by `rows` such that it is `rows @ rows.mT`.
    A constant signal is all zeros.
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

    @cached_property
    def least_square_covariance(self) -> Floats:
        """(B, 1). No standardised label has a variance above 1, so that of the signals is the bound."""
        return COVARIANCE_TOLERANCE**2 * self.total_variance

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
        elif self.rows.shape[1] <= self.rows.shape[2]:
            variances, axes = leading_eigenpairs(self.rows @ self.rows.mT, count)
        else:
            variances, scores = leading_eigenpairs(self.rows.mT @ self.rows, count)
            axes = (scores @ self.rows.mT) * divide(np.ones(1), np.sqrt(np.abs(variances)))[..., None]
        real = variances > RANK_TOLERANCE * self.total_variance
        return variances * real, axes * real[..., None]
