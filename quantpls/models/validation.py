"""The errors of many linear models on held-out rows, from the rows' sums where that is cheaper."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from quantpls.arrays import Floats
from quantpls.models.sample import Sample, label_sums


class Candidates(NamedTuple):
    """A method's linear models in B fits, in the signals' own units."""

    slopes: Floats  # (B, candidates, q, r)
    basis: Floats | None
    """(B, r, p): the directions that the slopes apply to. None for the signals themselves."""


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
    sample: Sample, methods: Sequence[Candidates], fill: Floats, offset: Floats, label_mean: Floats
) -> Iterator[HeldOut]:
    """The sums of each method, given the preprocessing that its models came with."""
    loose, signals = sample.rows.shape[1], fill.shape[1]
    models = sum(each.slopes[0, :, :, 0].size for each in methods)
    by_row = sample.cores is None and loose * models < signals * (loose + models)
    return (_from_rows if by_row else _from_sums)(sample, methods, fill, offset, label_mean)


def _from_rows(
    sample: Sample, methods: Sequence[Candidates], fill: Floats, offset: Floats, label_mean: Floats
) -> Iterator[HeldOut]:
    z, y = sample.loose_rows(fill, label_mean)
    (sums, squares), labels = label_sums(y), y[:, 1:].mT.copy()
    if offset.any():
        z -= y[:, :1].mT * offset[:, None]
    for slopes, basis in methods:
        along = z if basis is None else z @ basis.mT
        u = (along @ _flat(slopes).mT).reshape(*z.shape[:2], *slopes.shape[1:3])
        uu, ue = np.einsum("bnkq,bnkq->bkq", u, u), np.einsum("bnkq,bnq->bkq", u, labels)
        yield HeldOut(uu, ue, squares[:, None, 1:], sums[:, None, :1])


def _from_sums(
    sample: Sample, methods: Sequence[Candidates], fill: Floats, offset: Floats, label_mean: Floats
) -> Iterator[HeldOut]:
    zz, yz, sums, squares = sample.products(fill, label_mean)
    if offset.any():
        # The sums are about `fill`, and the models are centred on `fill` + `offset`.
        zz -= offset[..., None] * yz[:, :1]
        yz -= sums[..., None] * offset[:, None]
        zz -= yz[:, :1].mT * offset[:, None]
    for slopes, basis in methods:
        among = zz if basis is None else basis @ (zz @ basis.mT)
        with_labels = yz[:, 1:] if basis is None else yz[:, 1:] @ basis.mT
        uu = np.einsum("bmp,bmp->bm", _flat(slopes) @ among, _flat(slopes)).reshape(slopes.shape[:3])
        ue = np.matvec(slopes.swapaxes(1, 2), with_labels).mT
        yield HeldOut(uu, ue, squares[:, None, 1:], sums[:, None, :1])


def _flat(slopes: Floats) -> Floats:
    """(B, candidates × q, r)."""
    return slopes.reshape(len(slopes), -1, slopes.shape[-1])
