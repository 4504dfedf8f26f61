from dataclasses import dataclass

import numpy as np

from quantpls.walkforward.cores import Cores


@dataclass
class Tiles:
    numbers: list

    def merged(self, other):
        return Tiles(self.numbers + other.numbers)


def cores_of(runs):
    return Cores(runs, lambda numbers: (Tiles([number]) for number in numbers))


def test_every_run_is_its_own_tiles_in_order_and_nothing_is_left_held():
    rng = np.random.default_rng(0)
    runs = sorted(
        (tuple(sorted(rng.choice(70, 2, replace=False).tolist())) for _ in range(900)), key=lambda r: r[1]
    )
    cores = cores_of(runs)
    assert all(cores.take(run).numbers == list(range(*run)) for run in runs)
    assert not cores._held


def test_expanding_runs_hold_few_sums_however_long_the_calendar():
    runs = [(0, stop) for stop in range(1, 5000)]
    cores = cores_of(runs)
    assert max((cores.take(run), len(cores._held))[1] for run in runs) <= 2 * np.log2(5000)
