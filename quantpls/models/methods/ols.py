"""Least squares on all signals; the solution of least length where they are collinear."""

from quantpls.models.method import Method
from quantpls.models.methods.ridge import ridge

METHOD = Method(lambda training, _: ridge(training, [0.0]))
