"""Huang, Jiang, Li, Tong and Zhou (2022): principal components of FRED-MD forecast industrial production."""

from pathlib import Path

import numpy as np
import pandas as pd

import quantpls as qp
from research.page import arguments, publish

PUBLISHED = [8.97, 8.06, 8.22, 7.99, 7.88]


def through_the_origin(frame: pd.DataFrame, names: list[str]) -> list[float]:
    """The paper's own way: each window's scaling and components also see the row that is forecast from."""
    growth, errors = frame["ip_growth"].to_numpy(), []
    for origin in range(frame["yyyymm"].searchsorted(pd.Timestamp("1984-12-31")), len(frame) - 1):
        seen = frame[names].to_numpy()[: origin + 1]
        scores = qp.PCR(len(PUBLISHED)).fit(seen, growth[: origin + 1]).x_scores_
        x = np.column_stack([np.ones(origin + 1), growth[: origin + 1], scores])
        fits = (
            np.linalg.lstsq(x[:-1, : 2 + k], growth[1 : origin + 1])[0] for k in range(len(PUBLISHED) + 1)
        )
        errors.append([growth[origin + 1] - x[-1, : len(fit)] @ fit for fit in fits])
    squares = np.square(errors).sum(axis=0)
    return list(100 * (1 - squares[1:] / squares[0]))


def table(file: Path) -> pd.DataFrame:
    frame = qp.read(file, date="yyyymm")
    names = list(frame.columns.drop(["yyyymm", "ip_growth"]))
    study = qp.Study(
        qp.Data(frame, date="yyyymm", signals=names),
        qp.Target(log_returns="ip_growth", horizon=1),
        qp.Windows(first_forecast="1984-12-31"),
        qp.Model(controls="ip_growth", benchmark="controls", clip=False),
    )
    scores = [study.replace({"model.ncomp": k}).run().metrics["models"] for k in (1, 2, 3, 4, 5, None)]
    return pd.DataFrame(
        {
            "components": [1, 2, 3, 4, 5, "tuned"],
            "published": [*PUBLISHED, np.nan],
            "the paper's way": [*through_the_origin(frame, names), np.nan],
            **{name.upper(): [100 * each[name]["r2_oos"] for each in scores] for name in ("pcr", "pls")},
        }
    )


if __name__ == "__main__":
    options = arguments(
        __doc__, file="the paper's data as CSV: yyyymm, ip_growth and 123 series"
    ).parse_args()
    publish(__file__, options, {"r2": table(options.file)})
