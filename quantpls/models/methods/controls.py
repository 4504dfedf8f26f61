"""The regression on `model.controls` alone."""

import numpy as np

from quantpls.models.method import Method

METHOD = Method(lambda training, _: np.zeros_like(training.xy)[:, None])
