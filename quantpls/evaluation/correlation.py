"""Correlations along the last axis, over the places where both arrays have a value."""

from typing import NamedTuple

import numpy as np

from quantpls.arrays import Floats, divide
from quantpls.data.cross_section import average_ranks, demean


class Relation(NamedTuple):
    """NaN where x or y does not vary."""

    count: Floats  # type: ignore[assignment]
    correlation: Floats
    slope: Floats
    """Of y on x."""


def centred(values: Floats) -> Floats:
    """Less their mean, with 0 in the gaps."""
    deviations = demean(values)
    return np.where(deviations == deviations, deviations, 0.0)


def relation(x: Floats, y: Floats) -> Relation:
    gaps = np.isnan(x + y)
    if gaps.any():
        x, y = centred(x + 0 * y), centred(y + 0 * x)
    else:
        # Taking one value off first leaves exact zeros where all are equal.
        x, y = x - x[..., :1], y - y[..., :1]
        x -= x.mean(axis=-1, keepdims=True)
        y -= y.mean(axis=-1, keepdims=True)
    xx, xy, yy = np.vecdot(x, x), np.vecdot(x, y), np.vecdot(y, y)
    count = x.shape[-1] - np.count_nonzero(gaps, axis=-1)
    return Relation(count, divide(xy, np.sqrt(xx) * np.sqrt(yy), np.nan), divide(xy, xx, np.nan))


def rank_correlation(x_ranks: Floats, y_ranks: Floats) -> Floats:
    """Spearman's, from (dates, assets) ranks. They are ranked again only where the other side has gaps."""

    def among_pairs(own: Floats, other: Floats) -> Floats:
        if (again := (np.isnan(other) & (own == own)).any(axis=-1)).any():
            own = own.copy()
            own[again] = average_ranks(own[again] + 0 * other[again])
        return own

    return relation(among_pairs(x_ranks, y_ranks), among_pairs(y_ranks, x_ranks)).correlation


def pairwise_correlations(values: Floats) -> Floats:
    """(..., p, p) from (..., p, n)."""
    z = centred(values)
    products = z @ z.mT
    if (observed := values == values).all():
        squares = np.diagonal(products, axis1=-2, axis2=-1)[..., None]
    else:
        indicator = observed.astype(float)
        counts, sums, squares = indicator @ indicator.mT, z @ indicator.mT, z**2 @ indicator.mT
        means = divide(sums, counts)
        products -= means * sums.mT
        squares = np.where(squares - means * sums > 1e-12 * squares, squares - means * sums, 0)
    return divide(products, np.sqrt(squares * squares.mT), np.nan)
