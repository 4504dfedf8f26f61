"""Ridge regression. Its penalty is a multiple of the mean variance of a signal, so it has no units."""

from collections.abc import Sequence

import numpy as np

from quantpls.arrays import Floats, divide
from quantpls.models.method import Method
from quantpls.models.training import Training

PENALTIES = [10 ** (power / 2) for power in range(6, -9, -1)]


def ridge(training: Training, penalties: Sequence[float]) -> Floats:
    rank_bound = training.xy.shape[-1] if training.rows is None else training.rows.shape[-1]
    variances, axes = training.principal_axes(rank_bound)
    mean_variance = divide(training.variances.sum(axis=-1), np.count_nonzero(training.variances, axis=-1))
    penalised = variances[:, None] + np.multiply.outer(mean_variance, penalties)[..., None]
    return divide((training.xy @ axes.mT)[:, None], penalised[:, :, None]) @ axes[:, None]


METHOD = Method(lambda training, _: ridge(training, PENALTIES), "penalty", PENALTIES)
