"""Corrections for having tried many things. Arrays are (dates, candidates)."""

import math
from itertools import combinations

import numpy as np
from scipy import special

from quantpls.arrays import Floats, Integers, divide

BOOTSTRAPS = 1000
LEAST_DATES = 8
# The model confidence set compares all pairs up to this many models, and each with their mean beyond.
MOST_PAIRED = 100
PBO_BLOCKS = 16


def block_length(dates: int, horizon: int) -> int:
    return max(int(np.sqrt(dates)), 2 * horizon)


def _distinct(columns: Floats, scale: float) -> tuple[Floats, Integers]:
    """The columns that differ by more than rounding, and the place of each column among them."""
    kept: list[int] = []
    places = []
    for position, column in enumerate(columns.T):
        near = [
            place for place, other in enumerate(kept) if abs(columns[0, other] - column[0]) <= 1e-7 * scale
        ]
        place = next(
            (place for place in near if np.ptp(columns[:, kept[place]] - column) <= 1e-7 * scale), len(kept)
        )
        kept += [position] * (place == len(kept))
        places.append(place)
    return columns[:, kept], np.array(places)


def superior_predictive_ability(gains: Floats, block: int, seed: int) -> float:
    """Hansen's consistent p-value for: no candidate beats its benchmark. `gains` are shares of its loss."""
    from arch.bootstrap import SPA

    gains = gains[:, np.ptp(gains, axis=0) > 1e-7]
    if len(gains) < max(LEAST_DATES, 2 * block):
        return np.nan
    if not gains.size or gains.mean(axis=0).max() <= 0:
        return 1.0
    test = SPA(np.zeros(len(gains)), -gains, block_size=block, reps=BOOTSTRAPS, seed=seed)
    test.compute()
    return float(test.pvalues["consistent"])


def confidence_set_p_values(losses: Floats, block: int, seed: int) -> Floats:
    """Of Hansen, Lunde and Nason (2011). Identical models, as PLS and PCR at full rank, share one."""
    from arch.bootstrap import MCS

    distinct, places = _distinct(losses, float(losses.mean()))
    if distinct.shape[1] == 1 or len(losses) < max(LEAST_DATES, 2 * block):
        return np.full(losses.shape[1], 1.0 if distinct.shape[1] == 1 else np.nan)
    paired = distinct.shape[1] <= MOST_PAIRED
    test = MCS(distinct, 0.1, BOOTSTRAPS, block, "r" if paired else "max", seed=seed)
    test.compute()
    return test.pvalues["Pvalue"].sort_index().to_numpy()[places]


def _sharpe(mean: Floats, mean_square: Floats) -> Floats:
    return divide(mean, np.sqrt(np.maximum(mean_square - mean**2, 0)))


def deflated_sharpe(returns: Floats) -> Floats:
    """For each candidate, the confidence that its Sharpe ratio is above the best that luck gives so many.

    After Bailey and López de Prado (2014), with every distinct candidate counted as an independent trial.
    """
    dates, deviations = len(returns), returns - returns.mean(axis=0)
    ratios = divide(returns.mean(axis=0), returns.std(axis=0, ddof=1))
    z = divide(deviations, returns.std(axis=0))
    variance = 1 - (z**3).mean(axis=0) * ratios + ((z**4).mean(axis=0) - 1) / 4 * ratios**2
    tried = ratios[np.unique(_distinct(returns, float(returns.std()))[1], return_index=True)[1]]
    luck = 0.0
    if (count := len(tried)) > 1:
        extremes = special.ndtri([1 - 1 / count, 1 - 1 / (count * math.e)])
        luck = tried.std(ddof=1) * (extremes @ [1 - np.euler_gamma, np.euler_gamma])
    return special.ndtr(divide((ratios - luck) * np.sqrt(dates - 1), np.sqrt(np.abs(variance)), np.nan))


def overfitting_probability(returns: Floats, blocks: int = PBO_BLOCKS) -> float:
    """How often the best candidate of half the blocks is no better than the median in the other half.

    The combinatorially symmetric cross-validation of Bailey, Borwein, López de Prado and Zhu (2017).
    """
    returns = _distinct(returns, float(returns.std()))[0]
    blocks = min(blocks, len(returns) // 4 * 2)
    if blocks < 2 or returns.shape[1] < 2:
        return np.nan
    parts = np.array_split(returns, blocks)
    sums = np.array(
        [[np.full(returns.shape[1], len(part)), part.sum(axis=0), (part**2).sum(axis=0)] for part in parts]
    )
    halves = np.array(
        [np.isin(np.arange(blocks), chosen) for chosen in combinations(range(blocks), blocks // 2)]
    )
    overfitted = 0
    for some in np.array_split(halves, 1 + halves.size * returns.shape[1] // 10_000_000):
        inside, outside = (
            _sharpe(total / count, squares / count)
            for count, total, squares in (
                np.einsum("sb,bkc->ksc", half * 1.0, sums) for half in (some, ~some)
            )
        )
        later = np.take_along_axis(outside, inside.argmax(axis=1)[:, None], axis=1)
        rank = (outside < later).sum(axis=1) + ((outside == later).sum(axis=1) + 1) / 2
        overfitted += int(np.count_nonzero(rank <= (returns.shape[1] + 1) / 2))
    return overfitted / len(halves)
