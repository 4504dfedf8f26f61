"""Sparse PLS (Lê Cao, Rossouw, Robert-Granié and Besse, 2008): each direction keeps only some signals."""

from collections.abc import Sequence

import numpy as np

from quantpls.arrays import Floats
from quantpls.models.components import Components, extract, greatest_covariance, unit
from quantpls.models.method import Method
from quantpls.models.training import Training
from quantpls.settings.model import Model

MOST_ITERATIONS = 5000
CONVERGED = 1e-14


def sparse_pls(
    training: Training, keep: Sequence[int], keep_labels: Sequence[int] | None = None
) -> Components:
    """One component for each entry of `keep`, the number of signals that it may use."""
    labels = training.xy.shape[1]

    def direction(h: int, xy: Floats) -> Floats:
        w = greatest_covariance(training, xy)
        if labels == 1 or not training.joint:
            return shrink_to(w, keep[h])
        moving = np.arange(len(w))
        for step in range(MOST_ITERATIONS):
            # The label weights start dense, as the leading singular vector.
            label_weights: Floats = w[moving] @ xy[moving].mT
            if step and keep_labels is not None:
                label_weights = shrink_to(label_weights, keep_labels[h])
            previous, w[moving] = w[moving], shrink_to(label_weights @ xy[moving], keep[h])
            moving = moving[(np.abs(w[moving] - previous).max(axis=(1, 2)) > CONVERGED) | (not step)]
            if not moving.size:
                break
        return w

    return extract(training, len(keep), direction)


def shrink_to(vectors: Floats, keep: int) -> Floats:
    """Shrinks every entry towards 0 by the size of the largest one that is not kept. Of unit length."""
    if keep >= vectors.shape[-1]:
        return unit(vectors)
    sizes = np.abs(vectors)
    threshold = np.partition(sizes, -keep - 1, axis=-1)[..., -keep - 1, None]
    shrunk = np.maximum(sizes - threshold, 0)
    # Where more than `keep` tie for the largest, as copies of a signal do, all of them are kept.
    tied = sizes >= sizes.max(axis=-1, keepdims=True) * (1 - 1e-12)
    return unit(np.sign(vectors) * np.where(tied.sum(axis=-1, keepdims=True) > keep, tied, shrunk))


def _fit(training: Training, model: Model) -> Components:
    signals = training.xy.shape[-1]
    keep = model.keep or [int(np.ceil(np.sqrt(signals)))]
    return sparse_pls(training, [keep[min(h, len(keep) - 1)] for h in range(model.components(signals))])


METHOD = Method(_fit, "ncomp")
