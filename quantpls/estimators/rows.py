"""The rows that an estimator is given, as the samples that the solver takes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TypeVar

import numpy as np

from quantpls.arrays import CACHE_CELLS, Floats, Integers
from quantpls.errors import QuantplsError
from quantpls.models.moments import Moments
from quantpls.models.sample import Sample
from quantpls.threads import workers

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def spread(work: Callable[[Item], Outcome], items: Sequence[Item], cells: int) -> Iterator[Outcome]:
    """Over threads, if work on so many cells repays starting them."""
    if cells < 8 * CACHE_CELLS or len(items) < 2:
        yield from map(work, items)
        return
    with workers() as pool:
        yield from pool.map(work, items)


@dataclass(frozen=True)
class Rows:
    x: Floats  # (n, p), NaN where missing
    y: Floats  # (n, q)
    weights: Floats | None

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: Integers) -> "Rows":
        return Rows(
            self.x.take(rows, axis=0),
            self.y.take(rows, axis=0),
            None if self.weights is None else self.weights[rows],
        )

    def usable(self) -> Integers:
        """The rows with every response and some weight."""
        usable = ~np.isnan(self.y).any(axis=1)
        rows = np.flatnonzero(usable if self.weights is None else usable & (self.weights > 0))
        if not rows.size:
            raise QuantplsError("No row can be fitted: each has a NaN in y, or a sample weight of zero.")
        return rows

    def pieces(self, rows: Integers) -> list[Integers]:
        """Each small enough for the cache, and long enough to repay merging its sums."""
        size = max(2 * CACHE_CELLS // self.x.shape[1], 4 * self.x.shape[1])
        return [rows[first : first + size] for first in range(0, len(rows), size)]

    def moments(self, rows: Integers) -> Moments:
        piece = self[rows]
        return Moments.of(piece.x.T, piece.y.T, piece.weights)

    def sample(self, rows: Integers) -> Sample:
        """A batch of one."""
        if len(rows) < self.x.shape[1]:
            return self.loose([rows])
        core = reduce(Moments.merged, spread(self.moments, self.pieces(rows), len(rows) * self.x.shape[1]))
        return self.loose([rows[:0]], core.repeated(1))

    def loose(self, row_sets: Sequence[Integers], core: Moments | None = None) -> Sample:
        """A batch with a sample for each set of rows, added to `core`."""
        rows = np.empty((len(row_sets), max(map(len, row_sets))), int)
        weights = np.zeros(rows.shape)
        for into, real, own in zip(rows, weights, row_sets, strict=True):
            into[: len(own)], into[len(own) :], real[: len(own)] = own, own[:1], 1
        return Sample(
            self.x[rows].mT,
            self.y[rows].mT,
            weights if self.weights is None else weights * self.weights[rows],
            core,
        )
