"""Methods that treat X and y alike. They describe shared structure, and do not predict."""

from typing import Any

import numpy as np

from quantpls.arrays import Floats, divide
from quantpls.estimators.base import ComponentEstimator, ImportanceMixin
from quantpls.estimators.rows import Rows
from quantpls.models.components import (
    Components,
    extract,
    greatest_covariance,
    unit,
    with_fixed_sign,
)
from quantpls.models.preprocessing import Preprocessing
from quantpls.models.training import RANK_TOLERANCE, Training


class _TwoBlock(ComponentEstimator):
    y_weights_: Floats
    y_rotations_: Floats

    def _describe_y(self, found: Components, training: Training, learned: Preprocessing) -> None:
        """Both blocks are described as their components are found."""

    def _y_scores(self, y: Floats, x_scores: Floats) -> Floats:
        return (y - self.y_mean_) @ (self.y_rotations_ * self._y_multiplier[:, None])

    @staticmethod
    def _y_covariance(rows: Rows, learned: Preprocessing) -> Floats:
        """In the solver's units."""
        usable = rows.usable()
        y = divide(rows.y[usable] - learned.label_mean, learned.label_scale)
        weights = np.ones(len(y)) if rows.weights is None else rows.weights[usable]
        return (y.T * weights) @ y / weights.sum()


class CanonicalPLS(ImportanceMixin, _TwoBlock):
    """Canonical PLS: after each component, each block loses its own score. There are at most min(p, q)."""

    def _components(self, training: Training, rows: Rows, learned: Preprocessing) -> Components:
        covariance = self._y_covariance(rows, learned)
        # The deflated responses are y @ deflation.
        deflation = np.eye(len(covariance))
        weights, rotations, loadings = np.zeros((3, self.n_components, len(covariance)))

        def direction(h: int, xy: Floats) -> Floats:
            left = deflation.T @ xy
            w = greatest_covariance(training, left)
            b = unit(left[0] @ w[0, 0])
            r = deflation @ b
            if (variance := r @ covariance @ r) <= RANK_TOLERANCE * covariance.trace():
                return 0 * w
            weights[h], rotations[h], loadings[h] = b, r, r @ covariance @ deflation / variance
            deflation[...] -= np.outer(r, loadings[h])
            return w

        found = extract(training, self.n_components, direction)
        real = found.variances[0] > 0
        self.y_weights_, self.y_rotations_, self.y_loadings_ = (
            (each * real).T for each in (weights, rotations, loadings)
        )
        return found


class PLSSVD(_TwoBlock):
    """One singular value decomposition of the cross-covariance, with no deflation.

    Its scores are correlated, so their explained variances do not add up. As in scikit-learn,
    `fit_transform` gives the scores of both blocks.
    """

    def _components(self, training: Training, rows: Rows, learned: Preprocessing) -> Components:
        _, sizes, directions = np.linalg.svd(training.xy[0], full_matrices=False)
        real = directions[sizes**2 > training.least_square_covariance.item()][: self.n_components]
        w = np.zeros((self.n_components, directions.shape[1]))
        w[: len(real)] = with_fixed_sign(real)
        covariances, with_y = training.times(w[None])[0], w @ training.xy[0].T
        variances = np.vecdot(w, covariances)[:, None]
        self.y_weights_ = self.y_rotations_ = unit(with_y).T
        y_covariances = self._y_covariance(rows, learned) @ self.y_weights_
        self.y_loadings_ = divide(y_covariances, np.vecdot(y_covariances.T, self.y_weights_.T))
        parts = (each[None, :, None] for each in (w, w, divide(covariances, variances)))
        return Components(*parts, divide(with_y, variances)[None], variances[None])  # type: ignore[call-arg]

    def fit_transform(self, X: Any, y: Any = None, **params: Any) -> Any:
        return self.fit(X, y, **params).transform(X, y)
