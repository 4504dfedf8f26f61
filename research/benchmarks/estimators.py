"""One fit, and cross-validation, beside the faster of ikpls's two algorithms."""

import contextlib
import io
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
from ikpls.fast_cross_validation.numpy import PLS as FastCrossValidation
from ikpls.numpy import PLS
from joblib.externals.loky import get_reusable_executor

import quantpls as qp
from research.benchmarks.timing import in_turns, seconds

COMPONENTS = 10


def beside_the_fastest(ours: Callable[[], object], peers: list[Callable[[], object]]) -> tuple[float, float]:
    ours()
    taken = [seconds(peer, 3) for peer in peers]
    return in_turns(ours, peers[np.argmin(taken)], max(5, int(1 / min(taken))))


def measure(n: int, p: int, q: int) -> dict[str, object]:
    x, y, _ = qp.simulate_linear(n, p, q, noise=1, seed=0)
    peers = [partial(PLS(algorithm).fit, x, y, COMPONENTS) for algorithm in (1, 2)]
    ours, fit = beside_the_fastest(lambda: qp.PLS(COMPONENTS).fit(x, y), peers)
    row: dict[str, object] = {
        "rows × signals": f"{n:,} × {p}",
        "responses": q,
        "fit (ms)": f"{1e3 * ours:.2f}",
    }
    row["ikpls / fit"] = f"{fit / ours:.1f}×"
    for name, folds in (("10-fold", 10), ("leave-one-out", n)):
        if folds > 10_000:
            continue
        fold_of = np.repeat(np.arange(folds), [len(each) for each in np.array_split(np.arange(n), folds)])

        def peer(algorithm: int, jobs: int, fold_of: np.ndarray = fold_of) -> np.ndarray:
            with contextlib.redirect_stdout(io.StringIO()):
                errors = FastCrossValidation(algorithm).cross_validate(
                    x,
                    y,
                    COMPONENTS,
                    fold_of,
                    lambda y, path: np.square(path - y).sum(axis=1),
                    n_jobs=jobs,
                    verbose=0,
                )
            return sum(errors.values())

        assess = partial(qp.assess, qp.PLS(COMPONENTS), x, y, folds)
        np.testing.assert_allclose(assess().press_by_response[1:], peer(2, 1), rtol=1e-6)
        ours, theirs = beside_the_fastest(assess, [partial(peer, *way) for way in product((1, 2), (1, -1))])
        row |= {f"{name} (ms)": f"{1e3 * ours:,.1f}", f"ikpls / {name}": f"{theirs / ours:.1f}×"}
    return row


def rows(options: Namespace) -> list[dict[str, object]]:
    shapes = [shape for shape in ((28, 268), (2000, 100), (100_000, 200)) if options.only in str(shape)]
    found = [measure(*shape, q) for shape, q in product(shapes, (1, 4))]
    # ikpls leaves idle workers, for which this process would wait five minutes before it ends.
    get_reusable_executor(reuse=True).shutdown(kill_workers=True)
    return found
