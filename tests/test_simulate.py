import numpy as np
import pandas as pd
import pytest

import quantpls as qp


def test_linear_data_is_xb_plus_noise():
    x, y, b = qp.simulate_linear(5000, 10, 4)
    assert (y - x @ b).std() == pytest.approx(0.1, rel=0.03)
    assert (x.std(), np.abs(b).max() < 1) == (pytest.approx(1, rel=0.03), True)


def test_the_panel_has_the_skill_persistence_gaps_and_delistings_asked_for():
    settings = {
        "assets": 400,
        "signals": 2,
        "skill": 0.05,
        "persistence": 0.8,
        "missing": 0.1,
        "delisting": 0.01,
    }
    frame = qp.simulate_panel(**settings, truth=True)
    earlier = frame.groupby("asset").shift()
    assert frame["ret"].corr(earlier["expected"]) ** 2 == pytest.approx(0.05, abs=0.008)
    assert frame["signal_01"].corr(earlier["signal_01"]) == pytest.approx(0.8, abs=0.01)
    assert frame["signal_02"].isna().mean() == pytest.approx(0.1, abs=0.005)
    assert (frame["asset"].nunique() - 400) / len(frame) == pytest.approx(0.01, abs=0.001)
    pd.testing.assert_frame_equal(frame, qp.simulate_panel(**settings, truth=True))
