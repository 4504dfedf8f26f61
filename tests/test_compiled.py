import sys

import numpy as np
import pandas as pd
from numba.core.dispatcher import Dispatcher

import quantpls as qp
from quantpls.cli.first_run import compile_last_steps


def test_each_loop_is_compiled_once_whatever_the_types_and_layout_of_the_input():
    compile_last_steps()
    frame = qp.simulate_panel(60, 12, 5, missing=0.1)
    narrow = frame.astype(dict.fromkeys(frame.select_dtypes(float), np.float32)).assign(weight=2)
    for source, changes in [
        (frame, {"target.horizon": [1, 2], "model.controls": "signal_01", "model.clip": False}),
        (narrow, {"data.sample_weight": "weight", "model.impute": "median"}),
        (narrow, {"model.methods": ["sparse_pls", "three_pass", "ridge"], "data.cross_section": "rank"}),
    ]:
        data, target = qp.Data(source, asset="asset", signals="signal_*"), qp.Target(returns="ret", horizon=1)
        qp.Study(data, target, qp.Windows(min_train=30)).replace(changes).run().summary()
    x, y, _ = qp.simulate_linear(90, 20, 2, noise=1)
    for signals in (np.asfortranarray(x), pd.DataFrame(x), x.astype(np.float32), x.repeat(2, axis=1)[:, ::2]):
        for estimator in (qp.PLS(2), qp.PCR(5, scale="x"), qp.CanonicalPLS(), qp.ThreePassFilter()):
            estimator.fit(signals, y, np.arange(90)).transform(signals)
        qp.assess(qp.PLS(3), signals, y, 3)
    loops = {
        each.__name__: each.signatures
        for name, module in list(sys.modules.items())
        if name.startswith("quantpls.")
        for each in vars(module).values()
        if isinstance(each, Dispatcher)
    }
    assert len(loops["_predict"]) == 1
    assert {name: signatures for name, signatures in loops.items() if len(signatures) > 1} == {}
