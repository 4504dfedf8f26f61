"""Refits a regression in every fold, from sums of rows wherever folds share them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from quantpls.arrays import CACHE_CELLS, Floats, Integers
from quantpls.estimators.regression import ComponentRegressor
from quantpls.estimators.rows import Rows, spread
from quantpls.models.moments import Moments
from quantpls.models.sample import Sample

LEAST_BLOCK_ROWS = 32


class Fold(NamedTuple):
    held_out: Integers
    training: Integers | None
    """None if the folds are a partition, and each trains on all the others."""

    def trained(self, rows: int) -> Integers:
        return np.delete(np.arange(rows), self.held_out) if self.training is None else self.training


Batch = tuple[Sequence[Fold], Callable[[], Sample]]


def held_out_predictions(
    estimator: ComponentRegressor, rows: Rows, folds: Sequence[Fold]
) -> tuple[Floats, Floats]:
    """From 0 components up: (1 + k, held-out rows, q), fold by fold, and the full fit's MSE (1 + k, q)."""
    signals = rows.x.shape[1]

    def predict(batch: Batch) -> tuple[Floats, Floats]:
        own, sample = batch
        learned, training = estimator._standardise(sample())
        found = estimator.extract(training)
        left = np.cumsum([training.label_variances[-1], *-found.explained[-1]], axis=0)
        path = found.coefficients(learned)
        count, components, responses, _ = path.shape
        flat, means = path.reshape(count, -1, signals).mT, learned.fill + learned.offset
        sizes = [len(fold.held_out) for fold in own]
        above_mean = rows.projected([fold.held_out for fold in own], means, flat)
        predicted = np.empty((1 + components, len(above_mean), responses))
        predicted[0] = learned.label_mean.repeat(sizes, axis=0)
        np.add(above_mean.reshape(-1, components, responses).swapaxes(0, 1), predicted[0], out=predicted[1:])
        return predicted, np.maximum(left, 0) * learned.label_scale[-1] ** 2

    shares_sums = folds[0].training is None and len(rows) > 2 * max(signals, LEAST_BLOCK_ROWS)
    every = Fold(np.empty(0, int), np.arange(len(rows)))
    batches = list(_from_sums(rows, folds, every) if shares_sums else _from_rows(rows, [*folds, every]))
    cells = len(folds) * signals * min(signals, len(rows))
    predicted, errors = zip(*spread(predict, batches, cells), strict=True)
    return np.concatenate(predicted, axis=1), errors[-1]


def _from_rows(rows: Rows, folds: Sequence[Fold]) -> Iterator[Batch]:
    size = 2 * CACHE_CELLS // rows.x.size

    def sample(own: Sequence[Fold]) -> Sample:
        trained = [fold.trained(len(rows)) for fold in own]
        return rows.loose(trained) if len(own) > 1 else rows.sample(trained[0])

    for first in range(0, len(folds), max(1, size)):
        own = folds[first : first + max(1, size)]
        yield own, partial(sample, own)


def _from_sums(rows: Rows, folds: Sequence[Fold], every: Fold) -> Iterator[Batch]:
    """Neighbouring small folds form a block. Each trains on the rest of it, and the sums of the others.

    Those sums are merged from the blocks before and after. Subtracting from the total would lose digits.
    """
    signals = rows.x.shape[1]
    size = max(1, max(LEAST_BLOCK_ROWS, signals // 4) * len(folds) // len(rows))
    blocks = [folds[first : first + size] for first in range(0, len(folds), size)]
    block_rows = [np.concatenate([fold.held_out for fold in block]) for block in blocks]
    sums = rows.moments(block_rows)
    before, after = list(accumulate(sums, Moments.merged)), list(accumulate(sums[:0:-1], Moments.merged))

    def outside(at: int) -> Moments:
        """The sums of all blocks but this one; for the place after the last block, of all."""
        later = len(sums) - 1 - at
        return reduce(Moments.merged, before[max(0, at - 1) : at] + after[max(0, later - 1) : max(0, later)])

    def of_block(at: int, own: Sequence[Fold]) -> Sample:
        inside = block_rows[at]
        return rows.loose(
            [
                inside[~np.isin(inside, fold.held_out)]
                if len(fold.held_out) > 1
                else inside[inside != fold.held_out]
                for fold in own
            ],
            [outside(at)],
        )

    def of_whole_blocks(places: range) -> Sample:
        return rows.loose([np.empty(0, int)] * len(places), [outside(at) for at in places])

    step = max(1, 4 * CACHE_CELLS // signals**2)
    if size == 1:
        folds = [*folds, every]
        for first in range(0, len(folds), step):
            yield (
                folds[first : first + step],
                partial(of_whole_blocks, range(len(folds))[first : first + step]),
            )
        return
    for at, block in enumerate(blocks):
        for first in range(0, len(block), step):
            yield block[first : first + step], partial(of_block, at, block[first : first + step])
    yield [every], partial(of_whole_blocks, range(len(blocks), len(blocks) + 1))
