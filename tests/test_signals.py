import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf

import quantpls as qp
from quantpls import signals


@pytest.fixture(scope="module")
def frame():
    """Shuffled, and with a tenth of its rows absent."""
    rng = np.random.default_rng(1)
    dates = pd.date_range("2010-01-31", periods=50, freq="ME")
    table = pd.MultiIndex.from_product([dates, list("abcdefghijkl")], names=["date", "asset"]).to_frame(
        index=False
    )
    table["ret"], table["size"] = rng.normal(0, 0.05, (2, len(table)))
    table["market"] = table.groupby("date")["ret"].transform("mean")
    table["price"] = 1e6 + table.groupby("asset")["ret"].cumsum()
    table["sector"] = table["asset"] < "f"
    return table.sample(frac=0.9, random_state=1)


BLOCKS = {
    "momentum": (("ret", 5, 1), lambda wide: np.expm1(np.log1p(wide["ret"]).rolling(4).sum().shift())),
    "reversal": (("ret",), lambda wide: -wide["ret"]),
    "volatility": (("ret", 6, 3), lambda wide: wide["ret"].rolling(6, 3).std()),
    "beta": (
        ("ret", "market", 8, 5),
        lambda wide: wide["ret"].rolling(8, 5).cov(wide["market"]) / wide["market"].rolling(8, 5).var(),
    ),
    "seasonality": (("ret", 12, 2), lambda wide: (wide["ret"].shift(11) + wide["ret"].shift(23)) / 2),
    "moving_average_gap": (("price", 4), lambda wide: wide["price"] / wide["price"].rolling(4).mean() - 1),
    "returns_from_prices": (("price",), lambda wide: wide["price"] / wide["price"].ffill().shift() - 1),
    "lag": (("size", 2), lambda wide: wide["size"].shift(2)),
    "difference": (("size", 3), lambda wide: wide["size"].diff(3)),
    "winsorize": (
        ("size", 0.1),
        lambda wide: wide["size"].clip(*wide["size"].quantile([0.1, 0.9], axis=1).to_numpy(), axis=0),
    ),
}


@pytest.mark.parametrize("name", BLOCKS)
@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas])
def test_a_block_agrees_with_pandas_on_the_full_calendar(frame, name, library):
    arguments, by_hand = BLOCKS[name]
    wide = frame.drop(columns="sector").pivot(index="date", columns="asset")
    expected = by_hand(wide).stack().loc[pd.MultiIndex.from_frame(frame[["date", "asset"]])]
    found = getattr(signals, name)(library(frame), *arguments)
    np.testing.assert_allclose(found.to_numpy(), expected, atol=1e-12)


def test_neutralizing_leaves_the_residual_of_each_date(frame):
    found = signals.neutralize(frame, "ret", groups="sector", factors=["size"])
    for _, rows in list(frame.groupby("date"))[:5]:
        np.testing.assert_allclose(
            found[rows.index], smf.ols("ret ~ size + sector", rows).fit().resid, atol=1e-12
        )


def test_a_release_is_used_from_its_date_until_it_is_too_old():
    frame = pl.DataFrame({"date": ["2020-01-31", "2020-02-29", "2020-03-31", "2020-04-30"], "asset": "a"})
    releases = pd.DataFrame(
        {"released": ["2020-02-01", "2020-01-05"], "asset": ["a", "b"], "eps": [1.0, 2.0]}
    )
    assert signals.join_as_of(frame, releases)["eps"].to_list() == [None, 1, 1, 1]
    assert signals.join_as_of(frame, releases, max_age=1)["eps"].to_list() == [None, 1, 1, None]


def test_prepare_may_be_written_in_polars_or_in_pandas(frame):
    def in_polars(table):
        return table.with_columns(x=signals.momentum(table, "ret", 3))

    def in_pandas(table: pd.DataFrame):
        return table.assign(x=signals.momentum(table, "ret", 3))

    def unannotated(table):
        table["x"] = signals.momentum(table, "ret", 3)
        return table

    def forecasts(prepare):
        data = qp.Data(frame.rename(columns={"asset": "id"}), asset="id", signals="x", prepare=prepare)
        return qp.Study(data, qp.Target(returns="ret", horizon=1), qp.Windows(min_train=20)).run().forecasts

    for other in (in_pandas, unannotated):
        pd.testing.assert_frame_equal(forecasts(other), forecasts(in_polars))
