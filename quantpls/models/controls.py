"""Controls: signals that enter the regression whole, while a method compresses the others."""

from dataclasses import replace

import numpy as np

from quantpls.arrays import Floats, Integers
from quantpls.models.training import RANK_TOLERANCE, Training


class Controlled:
    """Regresses the controls out of labels and signals, so that methods need not know of them."""

    def __init__(self, training: Training, controls: Integers) -> None:
        batch, _, signals = training.xy.shape
        self._controls = controls
        self._others = others = np.setdiff1d(np.arange(signals), controls)
        picks = np.zeros((batch, len(controls), signals))
        picks[:, np.arange(len(controls)), controls] = 1
        covariances = training.times(picks)
        inverse = np.linalg.pinv(covariances[..., controls], rcond=RANK_TOLERANCE, hermitian=True)
        shared = covariances[..., others]
        self._signal_slopes = inverse @ shared
        self._label_slopes = training.xy[..., controls] @ inverse

        before = replace(training, xy=training.xy[..., others], variances=training.variances[:, others])
        variances = before.variances - np.vecdot(shared.mT, self._signal_slopes.mT)
        varies = variances > RANK_TOLERANCE * before.variances
        rows = covariance = None
        if training.rows is not None:
            before = replace(before, rows=training.rows[:, others])
            rows = (training.rows[:, others] - self._signal_slopes.mT @ training.rows[:, controls]) * varies[
                ..., None
            ]
        if training.covariance is not None:
            among_others = training.covariance[:, others][..., others]
            before = replace(before, covariance=among_others)
            covariance = (among_others - shared.mT @ self._signal_slopes) * varies[..., None]
            covariance *= varies[:, None]
        self.training = Training(
            xy=(before.xy - self._label_slopes @ shared) * varies[:, None],
            label_variances=training.label_variances
            - np.vecdot(self._label_slopes, training.xy[..., controls]),
            variances=variances * varies,
            covariance=covariance,
            rows=rows,
            joint=training.joint,
            before_controls=before,
        )

    def widened(self, values: Floats) -> Floats:
        """Values of the other signals (..., p − controls), with zeros for the controls."""
        whole = np.zeros((*values.shape[:-1], len(self._others) + len(self._controls)))
        whole[..., self._others] = values
        return whole

    def coefficients(self, of_others: Floats) -> Floats:
        """Coefficients (B, k, q, p) of all signals, from those that a method found on `training`."""
        whole = self.widened(of_others)
        whole[..., self._controls] = self._label_slopes[:, None] - of_others @ self._signal_slopes.mT[:, None]
        return whole
