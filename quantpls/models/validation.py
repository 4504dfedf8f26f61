"""The errors of many linear models on held-out rows, from the rows' sums where that is cheaper."""

from typing import NamedTuple

import numpy as np

from quantpls.arrays import Floats
from quantpls.models.sample import Sample


class HeldOut(NamedTuple):
    """Weighted sums over held-out rows, of u = prediction − training mean and e = label − training mean."""

    uu: Floats  # (B, candidates, q)
    ue: Floats  # (B, candidates, q)
    ee: Floats  # (B, 1, q)
    weight: Floats  # (B, 1, 1)

    @property
    def squared_error(self) -> Floats:
        return np.maximum(self.ee - 2 * self.ue + self.uu, 0)


def held_out(
    sample: Sample, coefficients: Floats, fill: Floats, offset: Floats, label_mean: Floats
) -> HeldOut:
    """For `coefficients` (B, candidates, q, p) in own units, and the preprocessing that they came with."""
    batch, candidates, labels, signals = coefficients.shape
    models, loose = candidates * labels, sample.weights.shape[1]
    flat = coefficients.reshape(batch, models, signals)
    if sample.cores is None and loose * models < signals * (loose + models):
        z, y = sample.loose_rows(fill, label_mean)
        u = (flat @ z.mT).reshape(batch, candidates, labels, loose)
        uu, ue = np.vecdot(u, u), np.vecdot(u, y[:, None, 1:])
        z_sums, sums, squares = np.vecmat(y[:, 0], z), np.matvec(y, y[:, 0]), np.vecdot(y, y)
    else:
        zz, yz, sums, squares = sample.products(fill, label_mean)[4:8]
        uu = np.einsum("bmp,bmp->bm", flat @ zz, flat).reshape(batch, candidates, labels)
        ue, z_sums = np.matvec(coefficients.swapaxes(1, 2), yz[:, 1:]).mT, yz[:, 0]
    weight = sums[:, None, :1]
    if offset.any():
        # The sums are about `fill`, and the model is centred on `fill` + `offset`.
        level, u_sum = (np.matvec(flat, each).reshape(uu.shape) for each in (offset, z_sums))
        uu += level * (level * weight - 2 * u_sum)
        ue = ue - level * sums[:, None, 1:]
    return HeldOut(uu, ue, squares[:, None, 1:], weight)
