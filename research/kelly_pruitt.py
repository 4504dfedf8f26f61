"""Kelly and Pruitt (2013): the book-to-market ratios of 25 portfolios forecast the market."""

from pathlib import Path

import numpy as np
import pandas as pd

import quantpls as qp
from research.page import arguments, publish

FIRMS, MEAN_SIZE, BOOK_TO_MARKET = 5, 6, 7


def ratios(portfolios: Path, factors: Path) -> pd.DataFrame:
    """Each portfolio's log of book over market value at the end of the month, and the market's log return."""
    firms, size, ratio = (
        qp.read(portfolios, table=table, missing=[-99.99, -999]).set_index("date")
        for table in (FIRMS, MEAN_SIZE, BOOK_TO_MARKET)
    )
    value = size * firms
    book = (value * ratio)[value.index.month == 7].reindex(value.index, method="ffill")
    # A row holds the values at the start of its month, which are those at the end of the month before.
    known = np.log(book / value).shift(-1).add_prefix("bm ")
    market = qp.read(factors, percent="*").set_index("date")
    return known.assign(market=np.log1p(market["Mkt-RF"] + market["RF"]))


def table(portfolios: Path, factors: Path) -> pd.DataFrame:
    study = qp.Study(
        qp.Data(ratios(portfolios, factors), signals="bm *", start=1930, end=2010),
        qp.Target(log_returns="market", horizon=12),
        qp.Windows(first_forecast="1979-12"),
        qp.Model(methods=["three_pass", "pls", "pcr"], clip=False),
    )
    rows = []
    for label, changes in {
        "1 component": {"model.ncomp": 1},
        "1 component, unscaled": {"model.ncomp": 1, "model.scale": False},
        "tuned and clamped": {"model.clip": True},
    }.items():
        for horizon in (12, 1):
            models = study.replace(changes | {"target.horizon": horizon}).run().metrics["models"]
            rows.append((label, horizon, *(100 * models[name]["r2_oos"] for name in study.model.methods)))
    return pd.DataFrame(rows, columns=["fit", "months", "three-pass filter", "PLS", "PCR"])


if __name__ == "__main__":
    options = arguments(
        __doc__, portfolios="25_Portfolios_5x5_CSV.zip", factors="F-F_Research_Data_Factors_CSV.zip"
    ).parse_args()
    publish(__file__, options, {"r2": table(options.portfolios, options.factors)})
