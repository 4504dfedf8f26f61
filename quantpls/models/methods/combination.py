"""The mean of the forecasts of one regression for each signal (Rapach, Strauss and Zhou, 2010)."""

import numpy as np

from quantpls.arrays import Floats, divide
from quantpls.models.method import Method
from quantpls.models.training import Training


def combination(training: Training) -> Floats:
    forecasters = np.count_nonzero(training.variances, axis=-1, keepdims=True)
    return divide(training.xy, (training.variances * forecasters)[:, None])[:, None]


METHOD = Method(lambda training, _: combination(training))
