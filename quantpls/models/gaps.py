"""Products with the indicators of observed values, at a cost that grows with the number of gaps."""

import numpy as np

from quantpls.arrays import Flags, Floats, Integers
from quantpls.compiled import compiled

# The rows of a piece stay in the processor's cache while every indicator picks from them.
PIECE_ROWS = 128


def indicator_products(
    z: Floats, y: Floats, missing: Flags, mostly_missing: Flags
) -> tuple[Floats, Floats, Floats]:
    """OᵀZ, OᵀO and YᵀO, from Z (n, p) and Yᵀ (1 + q, n), each times the root of the row weights.

    `missing` (p, n) is overwritten. Sums run over a signal's gaps and are taken from the total, unless
    gaps have most of its weight: the difference would then be slower, and lose digits.
    """
    missing[mostly_missing] ^= True
    # Signals with the same gaps share their sums.
    bits = np.packbits(missing, axis=1)
    _, distinct, shared = np.unique(bits.view(f"V{bits.shape[1]}")[:, 0], True, True)
    signals, labels = z.shape[1], len(y)
    width = -(-(signals + labels + len(distinct)) // 8) * 8
    sums = np.zeros((1 + len(distinct), width))
    piece, picked = np.zeros((PIECE_ROWS + 1, width)), np.empty(PIECE_ROWS + 4, np.uint32)
    _sum_marked(z, y, missing[distinct], sums, piece, picked)
    sign = np.where(mostly_missing, 1.0, -1.0)
    sums = sums[1 + shared] * sign[:, None] + sums[0] * (sign < 0)[:, None]
    oy = sums[:, signals : signals + labels]
    oo = sums[:, signals + labels :].take(shared, axis=1) * sign + oy[:, :1] * (sign < 0)
    return sums[:, :signals], oo, oy.T


@compiled
def _sum_marked(z: Floats, y: Floats, marks: Flags, sums: Floats, piece: Floats, picked: Integers) -> None:
    """Weighted sums of the rows [Z, Y, marks]: first of all rows, then of those that have each mark."""
    signals, labels = z.shape[1], len(y)
    for first in range(0, len(z), PIECE_ROWS):
        length = min(PIECE_ROWS, len(z) - first)
        root = y[0, first:]
        for i in range(length):
            own = z[first + i]
            for j in range(signals):
                piece[i, j] = root[i] * own[j]
            for k in range(labels):
                piece[i, signals + k] = root[i] * y[k, first + i]
        for m in range(len(marks)):
            marked, column = marks[m, first:], piece[:, signals + labels + m]
            for i in range(length):
                column[i] = root[i] * root[i] * marked[i]
        for m in range(len(sums)):
            count, marked, total = 0, marks[m - 1, first:], sums[m]
            for i in range(length):
                picked[count] = i
                count += marked[i] | (m == 0)
            # Four rows at a time, made up with the piece's last row, of zeros.
            picked[count] = picked[count + 1] = picked[count + 2] = PIECE_ROWS
            for at in range(0, count, 4):
                a, b, c, d = picked[at], picked[at + 1], picked[at + 2], picked[at + 3]
                for j in range(len(total)):
                    total[j] += (piece[a, j] + piece[b, j]) + (piece[c, j] + piece[d, j])
