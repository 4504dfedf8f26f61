"""Why sgPLSdevelop and mixOmics print other Q² and MSEP values than a full refit does."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import quantpls as qp
from quantpls.arrays import Floats
from research.page import arguments, publish, save_figure

COMPONENTS = 8
Residuals = Callable[[Floats, Floats, Floats, Floats], Iterator[Floats]]


def standard(values: Floats, by: Floats | None = None) -> Floats:
    by = values if by is None else by
    return (values - by.mean(axis=0)) / by.std(axis=0, ddof=1)


def first_component(e: Floats, f: Floats) -> tuple[Floats, Floats, Floats]:
    """The weights, and the scores of both blocks, after standardising them."""
    left, _, right = np.linalg.svd(standard(e).T @ standard(f), full_matrices=False)
    return left[:, 0], standard(e) @ left[:, 0], standard(f) @ right[0]


def slopes(block: Floats, score: Floats) -> Floats:
    return block.T @ score / (score @ score)


def sgpls_residuals(xs: Floats, ys: Floats, x: Floats, residual: Floats) -> Iterator[Floats]:
    e, f, x = standard(xs), standard(ys), standard(x, xs)
    while True:
        w, t, _ = first_component(e, f)
        step = (x / e.std(axis=0, ddof=1)) @ w * slopes(f, t)
        residual = residual - (ys.std(axis=0, ddof=1) * step + ys.mean(axis=0))
        yield residual
        s = e @ w
        e, f = e - np.outer(s, slopes(e, s)), f - np.outer(s, slopes(f, s))


def mixomics_residuals(e: Floats, f: Floats, x: Floats, residual: Floats) -> Iterator[Floats]:
    while True:
        w, t, u = first_component(e, f)
        residual = residual - (f.mean(axis=0) + standard(x, e) @ w * slopes(f, t))
        yield residual
        c = slopes(e, u)
        e, f, x = e - np.outer(t, c), f - np.outer(t, slopes(f, t)), x - (x @ w) * c


def conventions(x: Floats, y: Floats, components: int = COMPONENTS) -> pd.DataFrame:
    """Leave-one-out Q² and MSEP (the mean over responses), by convention and number of components."""
    refit = qp.assess(qp.PLS(components), x, y)
    x, y = standard(x), standard(y)

    def press(residuals: Residuals) -> Floats:
        folds = [
            residuals(np.delete(x, row, 0), np.delete(y, row, 0), x[row], y[row]) for row in range(len(x))
        ]
        return np.array([sum(np.square(next(fold)).sum() for fold in folds) for _ in range(components)])

    sgpls, mixomics = press(sgpls_residuals), press(mixomics_residuals)
    columns = {
        "Q², refit": refit.q2,
        "Q², sgPLSdevelop": 1 - sgpls / refit.rss[:-1],
        "Q², mixOmics": 1 - mixomics / refit.rss[:-1],
        "MSEP, refit": refit.msep,
        "MSEP, sgPLSdevelop": refit.msep,
        "MSEP, mixOmics": mixomics / y.size,
    }
    return pd.DataFrame(columns, index=pd.RangeIndex(1, components + 1, name="components"))


def draw(found: dict[str, pd.DataFrame]) -> Figure:
    figure = Figure((10, 5.5), layout="constrained")
    for (top, bottom), (name, table) in zip(figure.subplots(2, len(found)).T, found.items(), strict=True):
        style = {"style": ["o-", "x--", "s:"], "color": ["#0072B2", "#D55E00", "#009E73"]}
        table.filter(like="Q²").plot(ax=top, title=name, ylim=(-5, 1.2), **style)
        top.axhline(0.0975, color="black", linewidth=0.8)
        table.filter(like="MSEP").plot(ax=bottom, logy=True, **style)
    return figure


if __name__ == "__main__":
    options = arguments(__doc__, yarn="R's yarn data as CSV, with columns x_* and y_*").parse_args()
    yarn = pd.read_csv(options.yarn)
    data = {
        "one response": qp.simulate_linear(40, 10, 1, seed=0)[:2],
        "four responses": qp.simulate_linear(40, 10, 4, seed=0)[:2],
        "yarn": (yarn.filter(regex="^x_").to_numpy(), yarn.filter(regex="^y_").to_numpy()),
    }
    tables = {name: conventions(*pair) for name, pair in data.items()}
    publish(__file__, options, {"yarn": tables["yarn"].drop(columns="MSEP, sgPLSdevelop").reset_index()}, 7)
    save_figure(draw(tables), __file__, options)
