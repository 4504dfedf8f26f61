"""The summary of a run as one table, with a row for each model."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = {
    "models": ("n", "mse", "rmse", "mae", "r2_oos"),
    "signals": ("rank_ic", "rank_ic_t"),
    "portfolio": ("sharpe", "cagr", "max_drawdown", "turnover"),
}


def overview(metrics: Mapping[str, Any]) -> "pd.DataFrame":
    """Indexed by model; with several responses, by response and model."""
    import pandas as pd

    if "responses" in metrics:
        headline, *_ = responses = metrics["responses"]
        parts = {name: _rows(metrics if name == headline else own) for name, own in responses.items()}
        return pd.concat(parts, names=["response"])
    return _rows(metrics)


def _rows(metrics: Mapping[str, Any]) -> "pd.DataFrame":
    import pandas as pd

    rows: dict[str, dict[str, Any]] = {}
    for section, columns in _COLUMNS.items():
        for model, values in metrics.get(section, {}).items():
            rows.setdefault(model, {}).update({name: values[name] for name in columns if name in values})
        if section == "models":
            for test in metrics.get("tests", ()):
                # The headline is in every Diebold-Mariano test, so the p-value goes on its rival's row.
                model = test["against"] if test["test"] == "diebold_mariano" else test["model"]
                rows[model][f"{test['test']}_p"] = test["p_value"]
    table = pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="model"), dtype=float)
    order = [
        *_COLUMNS["models"],
        "clark_west_p",
        "diebold_mariano_p",
        *_COLUMNS["signals"],
        *_COLUMNS["portfolio"],
    ]
    return table[[name for name in order if name in table]].astype({"n": "Int64"} if "n" in table else {})
