"""The three-pass regression filter of Kelly and Pruitt (2015), with automatic proxies.

The constant in its second pass removes each row's mean across signals. That makes it PLS with every
direction held to sum to zero, so unlike PLS it depends on the sign given to each signal.
"""

from quantpls.arrays import Floats, divide
from quantpls.models.components import Components, extract, greatest_covariance
from quantpls.models.method import Method
from quantpls.models.training import Training


def summing_to_zero(training: Training, directions: Floats) -> Floats:
    """Directions (B, d, p) less their mean over the signals that vary."""
    varies = (training.variances > 0)[:, None]
    # Where little but the mean was there, the first pass leaves rounding that would pass for a new direction.
    for _ in range(2):
        mean = divide(directions.sum(axis=-1, keepdims=True), varies.sum(axis=-1, keepdims=True))
        directions = (directions - mean) * varies
    return directions


def three_pass(training: Training, count: int) -> Components:
    return extract(
        training, count, lambda _, xy: greatest_covariance(training, summing_to_zero(training, xy))
    )


METHOD = Method(
    lambda training, model: three_pass(training, model.components(training.xy.shape[-1])), "ncomp"
)
