"""The rows of a batch of fits or validations: some held as sums, the rest as they are."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from quantpls.arrays import Flags, Floats, divide
from quantpls.models.moments import Moments, Products, with_ones


@dataclass(frozen=True)
class Sample:
    """B samples. Each is the rows in its `core`, if any, and n loose rows, where n may be 0.

    A sample with fewer loose rows is padded with copies of one of its own rows, at weight 0.
    """

    signals: Floats  # (B, p, n), NaN where missing
    labels: Floats  # (B, q, n)
    weights: Floats  # (B, n)
    core: Moments | None = None

    @cached_property
    def _missing(self) -> Flags | None:
        missing = np.isnan(self.signals)
        return missing if missing.any() else None

    def bounds(self) -> tuple[Floats, Floats]:
        """Each signal's least and greatest value, (B, p); NaN where it is never observed."""
        low = np.fmin.reduce(self.signals, axis=-1, initial=np.nan)
        high = np.fmax.reduce(self.signals, axis=-1, initial=np.nan)
        if self.core is None:
            return low, high
        return np.fmin(low, self.core.low), np.fmax(high, self.core.high)

    def signal_means(self) -> Floats:
        """The weighted mean of each signal's observed values, (B, p); 0 where there are none."""
        if self._missing is None:
            total, weight = np.matvec(self.signals, self.weights), self.weights.sum(axis=-1, keepdims=True)
        else:
            total = np.matvec(np.where(self._missing, 0.0, self.signals), self.weights)
            weight = np.matvec((~self._missing).astype(float), self.weights)
        if self.core is not None:
            total += self.core.anchor * self.core.yo[:, 0] + self.core.yz[:, 0]
            weight = weight + self.core.yo[:, 0]
        return divide(total, weight)

    def label_means(self) -> Floats:
        total, weight = np.matvec(self.labels, self.weights), self.weights.sum(axis=-1, keepdims=True)
        if self.core is not None:
            total += self.core.label_anchor * self.core.y[:, :1] + self.core.y[:, 1:]
            weight += self.core.y[:, :1]
        return total / weight

    def loose_rows(self, fill: Floats, label_mean: Floats) -> tuple[Floats, Floats]:
        """Z and Y of the loose rows about these anchors, times the root of the weights."""
        z = self.signals - fill[..., None]
        if self._missing is not None:
            np.copyto(z, 0.0, where=self._missing)
        y = with_ones(self.labels - label_mean[..., None])
        if (uneven := self.weights != 1).any():
            root = np.sqrt(self.weights)[:, None, :]
            y *= root
            if self.weights[uneven].any():
                z *= root
            else:
                z.mT[uneven] = 0
        return z, y

    def products(self, fill: Floats, label_mean: Floats) -> Products:
        """The products of all rows about these anchors."""
        if self.core is not None and not self.weights.size:
            return self.core.about(fill, label_mean)
        loose = Products.of(*self.loose_rows(fill, label_mean))
        return loose if self.core is None else loose.plus(self.core.about(fill, label_mean))
