"""Array types, and batching of row spans so that NumPy rather than Python does the looping."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Integers = NDArray[np.integer]
Flags = NDArray[np.bool_]
Numbers = NDArray[Any]
"""Of any of those kinds."""

# A batch of this many float64 values and its temporaries stay in the processor's cache.
CACHE_CELLS = 1 << 17


def equal_length_batches(lengths: Integers, cells: int) -> Iterator[Integers]:
    """Positions in `lengths`, in batches of one length that add up to about `cells`. Skips length 0."""
    order = np.argsort(lengths, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
        if group.size and (length := int(lengths[group[0]])):
            size = max(1, cells // length)
            yield from (group[first : first + size] for first in range(0, group.size, size))


def divide(numerator: Numbers, denominator: Numbers, otherwise: float = 0.0) -> Floats:
    """The quotient, with `otherwise` where the denominator is 0."""
    if np.ndim(denominator) and denominator.all():
        return np.divide(numerator, denominator, dtype=float)
    quotient = np.full(np.broadcast(numerator, denominator).shape, otherwise)
    return np.divide(numerator, denominator, out=quotient, where=denominator != 0)
