"""When does PLS beat PCR? The label is moved from the signals' loudest direction to their quietest."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import quantpls as qp
from research.page import arguments, publish, save_figure

FOUR_X, FOUR_Y = np.array([[2.0, 1], [-2, 1], [2, -1], [-2, -1]]), np.array([1.0, 1, -1, -1])
DATES, SIGNALS, TRUE_R2 = 600, 40, 0.1
DIRECTIONS = (1, 2, 4, 6, 8, 10, 15, 25, 40)


def four_rows() -> pd.DataFrame:
    rows = []
    for kind, count in ((qp.PLS, 1), (qp.PCR, 1), (qp.PCR, 2)):
        fit = kind(count, scale=False).fit(FOUR_X, FOUR_Y)
        error = np.square(fit.predict(FOUR_X) - FOUR_Y).sum()
        rows.append((kind.__name__, count, 100 * fit.explained_variance_ratio_.sum(), error))
    return pd.DataFrame(rows, columns=["method", "components", "% of X explained", "squared error"])


def one_study(direction: int, seed: int) -> list[float]:
    """The variance along principal direction k is 1/k, and only `direction` forecasts the label."""
    rng = np.random.default_rng([direction, seed])
    scores, axes = rng.normal(size=(DATES, SIGNALS)), np.linalg.qr(rng.normal(size=(SIGNALS, SIGNALS))).Q
    frame = pd.DataFrame(scores / np.sqrt(np.arange(1, SIGNALS + 1)) @ axes).add_prefix("x")
    label = np.sqrt(TRUE_R2) * scores[:, direction - 1] + np.sqrt(1 - TRUE_R2) * rng.normal(size=DATES)
    study = qp.Study(
        qp.Data(frame.assign(date=range(DATES), y=label), signals="x*"),
        qp.Target(label="y", horizon=1),
        qp.Windows(min_train=DATES // 2, refit_every=12),
    )
    result = study.run()
    models, windows = result.metrics["models"], result.windows
    return [
        *(100 * models[name]["r2_oos"] for name in ("pls", "pcr", "pls_shrunk", "pcr_shrunk")),
        *(windows[f"{name}_ncomp"].mean() for name in ("pls", "pcr")),
    ]


def by_direction(draws: int = 200) -> pd.DataFrame:
    rows = [(k, *np.mean([one_study(k, seed) for seed in range(draws)], axis=0)) for k in DIRECTIONS]
    return pd.DataFrame(
        rows, columns=["direction", "PLS", "PCR", "PLS shrunk", "PCR shrunk", "PLS ncomp", "PCR ncomp"]
    )


def draw(table: pd.DataFrame) -> Figure:
    figure = Figure((10, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.scatter(*FOUR_X.T, color="black")
    for point, label in zip(FOUR_X, FOUR_Y, strict=True):
        left.annotate(f"y = {label:+g}", point, xytext=(0, 8), textcoords="offset points", ha="center")
    for kind, colour in ((qp.PLS, "#0072B2"), (qp.PCR, "#D55E00")):
        weights = kind(1, scale=False).fit(FOUR_X, FOUR_Y).x_weights_[:, 0]
        left.arrow(0, 0, *weights, color=colour, width=0.03, label=kind.__name__)
    left.set(xlim=(-3, 3), ylim=(-1.6, 1.8), title="The first direction of each", xlabel="x₁", ylabel="x₂")
    left.legend(loc="lower center", ncols=2)
    table.plot(x="direction", y=["PLS", "PCR"], ax=right, style=["o-", "s--"], color=["#0072B2", "#D55E00"])
    right.axhline(0, color="black", linewidth=0.8)
    right.set(xlabel="the principal direction that holds the signal", ylabel="out-of-sample R² (%)")
    return figure


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    found = by_direction()
    publish(__file__, options, {"four rows": four_rows(), "directions": found}, 1)
    save_figure(draw(found), __file__, options)
