"""Sums over a block of rows from which any fit on those rows follows, whatever fills their gaps.

Z is each signal less its anchor, 0 where missing; O is 1 where observed; Y is a row of ones above each
label less its anchor. Anchors come from the block itself, which keeps the digits that raw sums would lose
and lets no other row have any influence. Moving an anchor by δ turns Z into Z + δ·O, so the products of
Z, O and Y are all that is needed to move anchors and to add blocks.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from quantpls.arrays import Flags, Floats, Integers, divide


class Products(NamedTuple):
    """Weighted products of Z and Y, for p signals and q labels."""

    zz: Floats  # (p, p)
    yz: Floats  # (1 + q, p): the first row sums Z
    y: Floats  # (1 + q,): the sums of Y, starting with the total weight
    yy: Floats  # (1 + q,): the sums of squares of Y

    @classmethod
    def of(cls, z: Floats, y: Floats) -> "Products":
        """From Z (p, rows) and Y (1 + q, rows), each already multiplied by the root of the row weights."""
        return cls(z @ z.mT, y @ z.mT, np.vecdot(y, y[..., :1, :]), np.vecdot(y, y))

    def plus(self, other: "Products") -> "Products":
        return Products(*map(np.add, self, other))


class Moments(NamedTuple):
    """`Products`, and what it takes to move them. Without gaps O is one row of ones, and m is 1, not p."""

    anchor: Floats  # (p,)
    label_anchor: Floats  # (q,)
    low: Floats  # (p,): NaN where nothing is observed
    high: Floats  # (p,)
    zz: Floats
    yz: Floats
    y: Floats
    yy: Floats
    zo: Floats  # (p, m)
    oo: Floats  # (m, m)
    yo: Floats  # (1 + q, m)

    @classmethod
    def of(cls, signals: Floats, labels: Floats, weights: Floats | None) -> "Moments":
        """From `signals` (p, rows), which is overwritten, complete `labels` (q, rows), positive weights."""
        low, high = np.fmin.reduce(signals, axis=1), np.fmax.reduce(signals, axis=1)
        observed = signals == signals
        complete = observed.all()
        root = None if weights is None else np.sqrt(weights)
        label_anchor = _mean(labels, weights)
        y = with_ones(labels - label_anchor[:, None])
        # With the minimum as anchor, one `fmax` turns gaps into zeros.
        anchor = _mean(signals, weights) if complete else np.where(low == low, low, 0.0)
        z = np.subtract(signals, anchor[:, None], out=signals)
        if not complete:
            np.fmax(z, 0.0, out=z)
        if root is not None:
            z *= root
            y *= root
        sums = Products.of(z, y)
        if complete:
            ones = sums.yz[:1].T, sums.y[:1, None], sums.y[:, None]
            return cls(anchor, label_anchor, low, high, *sums, *ones)
        moments = cls(anchor, label_anchor, low, high, *sums, *_indicator_products(z, y, observed, root))
        return moments.moved(moments.observed_mean, label_anchor)

    @classmethod
    def stack(cls, blocks: Sequence["Moments"]) -> "Moments":
        """A batch of blocks."""
        shapes = [field.shape for field in max(blocks, key=lambda block: block.oo.size)]
        stacked = [np.empty((len(blocks), *shape)) for shape in shapes]
        for position, block in enumerate(blocks):
            for into, field in zip(stacked, block, strict=True):
                into[position] = field
        return cls(*stacked)

    def repeated(self, times: int) -> "Moments":
        """A batch of this one block, without copies."""
        return Moments(
            *(field[None] if times == 1 else np.broadcast_to(field, (times, *field.shape)) for field in self)
        )

    def take(self, positions: Integers) -> "Moments":
        """Some blocks of a batch."""
        return Moments(*(field[positions] for field in self))

    @property
    def observed_mean(self) -> Floats:
        return self.anchor + divide(self.yz[..., 0, :], self.yo[..., 0, :])

    def about(self, anchor: Floats, label_anchor: Floats) -> Products:
        """The products about other anchors: those of the rows with `anchor` in their gaps."""
        return Products(*self.moved(anchor, label_anchor)[4:8])

    def moved(self, anchor: Floats, label_anchor: Floats) -> "Moments":
        step = (self.anchor - anchor)[..., None, :]
        label_step = np.zeros(self.y.shape)
        label_step[..., 1:] = self.label_anchor - label_anchor
        y = self.y + label_step * self.y[..., :1]
        yy = self.yy + label_step * (self.y + y)
        yo = self.yo + label_step[..., None] * self.yo[..., :1, :]
        yz = self.yz + label_step[..., None] * self.yz[..., :1, :] + yo * step
        zo = step.mT * self.oo
        zo += self.zo
        if zo.shape[-1] == 1:
            # Both terms are outer products, and BLAS makes them in one pass.
            zz = np.concatenate([zo, step.mT], axis=-1) @ np.concatenate([step, self.zo.mT], axis=-2)
        else:
            zz = zo * step
            zz += (self.zo * step).mT
        zz += self.zz
        return Moments(anchor, label_anchor, self.low, self.high, zz, yz, y, yy, zo, self.oo, yo)

    def merged(self, other: "Moments") -> "Moments":
        """The moments of the rows of both."""
        unseen = np.isnan(self.low)
        # Sums over no observations are zero about any anchor, so this block need not move.
        anchor = np.where(unseen, other.anchor, self.anchor)
        sums = map(np.add, self[4:], other.moved(anchor, self.label_anchor)[4:])
        return Moments(
            anchor, self.label_anchor, np.fmin(self.low, other.low), np.fmax(self.high, other.high), *sums
        )


def _mean(values: Floats, weights: Floats | None) -> Floats:
    weights = np.ones(values.shape[1]) if weights is None else weights
    return values @ weights / weights.sum()


def with_ones(labels: Floats) -> Floats:
    """Y from centred labels (..., q, rows)."""
    return np.concatenate([np.ones_like(labels[..., :1, :]), labels], axis=-2)


def _indicator_products(z: Floats, y: Floats, observed: Flags, root: Floats | None) -> tuple[Floats, ...]:
    # Signals with the same gaps share one indicator.
    bits = np.ascontiguousarray(np.packbits(observed, axis=1))
    _, distinct, shared = np.unique(bits.view(f"V{bits.shape[1]}")[:, 0], True, True)
    indicator = observed[distinct].view(np.uint8)
    o = indicator.astype(float) if root is None else indicator * root
    # Counts are exact in single precision, which is twice as fast.
    counted = indicator.astype(np.float32) if root is None and z.shape[1] <= 1 << 24 else o
    oo = (counted @ counted.T).astype(float)
    return (z @ o.T).take(shared, axis=1), oo[shared].take(shared, axis=1), (y @ o.T).take(shared, axis=1)
