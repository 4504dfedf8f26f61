"""Partial least squares by regression deflation: each direction covaries most with what is unexplained."""

from quantpls.models.components import Components, extract, greatest_covariance
from quantpls.models.method import Method
from quantpls.models.training import Training


def pls(training: Training, count: int) -> Components:
    return extract(training, count, lambda _, xy: greatest_covariance(training, xy))


METHOD = Method(lambda training, model: pls(training, model.components(training.xy.shape[-1])), "ncomp")
