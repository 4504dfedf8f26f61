import json

import numpy as np
import pandas as pd
import pytest

import quantpls as qp

DATA = ["yarn", "gasoline", "oliveoil", "linnerud"]


@pytest.fixture(scope="module")
def reference(shared):
    return lambda name: json.loads((shared / "reference" / f"{name}.json").read_text())


@pytest.fixture(scope="module")
def data(shared):
    def read(name):
        frame = pd.read_csv(shared / "reference" / f"{name}.csv")
        return frame.filter(regex="^x_"), frame.filter(regex="^y_"), frame

    return read


def close(found, expected, tolerance=1e-9):
    """Relative to the largest entry."""
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * np.abs(expected).max())


@pytest.mark.parametrize("name", DATA)
@pytest.mark.parametrize(("method", "kind"), [("kernelpls", qp.PLS), ("pcr", qp.PCR)])
@pytest.mark.parametrize(("scaling", "scale"), [("unscaled", False), ("scaled", "x")])
def test_fits_and_cross_validation_match_r_pls(reference, data, name, method, kind, scaling, scale):
    (x, y, frame), top = data(name), reference(f"pls_{name}")
    expected, estimator = top["models"][f"{method}_{scaling}"], kind(top["ncomp"], scale=scale)
    fit = estimator.fit(x, y)
    close(fit.coef_path_.mT, expected["coef"])
    close(fit.intercept_, expected["intercept"][-1])
    close(fit.predict_path(x), expected["fitted"])
    close(100 * fit.explained_variance_ratio_, expected["x_explained_pct"])
    for key, cv in (("loo", "loo"), ("consecutive", len(top["segments"]))):
        found = qp.assess(estimator, x, y, cv=cv)
        np.testing.assert_allclose(found.rss_by_response, expected["rss"], rtol=1e-8)
        np.testing.assert_allclose(found.press_by_response[1:], expected[key]["press"][1:], rtol=1e-8)
        np.testing.assert_allclose(found.msep_by_response, expected[key]["msep"][1:], rtol=1e-8)
        assert expected[key]["onesigma"] in (None, found.best_by_one_sigma)
    close(qp.assess(estimator, x, y).predictions[1:], expected["loo"]["pred"])
    if name == "yarn":
        train = frame["train"] == 1
        close(estimator.fit(x[train], y[train]).predict_path(x[~train]), expected["test_pred"])


@pytest.mark.parametrize("name", [*DATA, "sim1", "sim4"])
def test_q2_and_msep_match_the_full_refit(reference, data, name):
    (x, y, _), expected = data(name), reference("q2_refit")["results"][name]
    found = qp.assess(qp.PLS(expected["ncomp"]), x, y)
    for key in ("press", "rss", "q2", "q2_cumulative", "msep"):
        np.testing.assert_allclose(getattr(found, key), expected[key], rtol=1e-9, err_msg=key)
    assert (found.best_by_q2, found.best_by_msep) == (expected["q2_h_best"], expected["msep_h_best"])
    close(found.msep, reference("sgplsdevelop")["results"][name]["msep"])
    older = reference("mixomics_6_3_2")["pls"][name]["regression"]["perf_loo"]
    close(found.msep_by_response / y.var().to_numpy(), older["MSEP"], 1e-7)
    close(found.squared_correlation_by_response, older["R2"], 1e-7)


def assert_same_as_mixomics(fit, x, expected):
    signs = np.sign(np.vecdot(fit.x_weights_.T, np.array(expected["x_weights"])))
    for key in ("x_weights", "y_weights", "x_scores", "y_scores"):
        close((getattr(fit, f"{key}_") * signs).T, expected[key])
    close(fit.vip_path_, expected["vip"])
    if "fitted" in expected:
        close(fit.predict_path(x), expected["fitted"])


@pytest.mark.parametrize("name", [*DATA, "sim1", "sim4"])
def test_both_modes_match_mixomics(reference, data, name):
    x, y, _ = data(name)
    for mode, expected in reference("mixomics_6_32_0")["pls"][name].items():
        kind = qp.PLS if mode == "regression" else qp.CanonicalPLS
        assert_same_as_mixomics(kind(expected["ncomp"]).fit(x, y), x, expected)


@pytest.mark.parametrize("name", ["yarn", "sim1", "oliveoil", "sim4"])
def test_sparse_pls_matches_mixomics(reference, data, name):
    (x, y, _), expected = data(name), reference("mixomics_6_32_0")["spls"][name]
    fit = qp.SparsePLS(expected["ncomp"], expected["keepX"], expected["keepY"]).fit(x, y)
    assert_same_as_mixomics(fit, x, expected)
    assert np.count_nonzero(fit.x_weights_, axis=0).tolist() == expected["keepX"]


def test_the_three_pass_filter_matches_t3prf(reference, data):
    x, y, frame = data("tprf")
    train, y = frame["train"] == 1, y["y_target"]
    for name, expected in reference("tprf")["cases"].items():
        count = len(expected["beta"]) - 1
        given = {"proxies": frame.filter(regex="^z_")[train]} if name == "given_proxies" else {}
        fit = (qp.PLS if name.startswith("no_constants") else qp.ThreePassFilter)(count).fit(
            x[train], y[train], **given
        )
        close(fit.predict(x[train]), expected["fitted"])
        close(fit.predict(x[~train]), expected["forecast"])
        if "alpha" in expected:
            close(fit.coef_[0] * x[train].std(), expected["alpha"])
            for key in ("proxies", "phi", "factors", "beta"):
                close(getattr(fit, f"{key}_"), expected[key])
