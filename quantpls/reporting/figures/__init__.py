"""Every figure of the report, as a function of a result and an optional `ax`."""

from quantpls.reporting.figures.experiments import placebo, trial_gains, trials
from quantpls.reporting.figures.forecasts import (
    calibration,
    cumulative_gain,
    gain_over_rivals,
    rolling_r2,
    yearly_r2,
)
from quantpls.reporting.figures.model import (
    coefficients,
    coverage,
    importance,
    ncomp,
    validation_error,
    windows,
)
from quantpls.reporting.figures.portfolio import (
    correlations,
    drawdown,
    ic,
    ic_decay,
    quantiles,
    sensitivity,
    turnover,
    wealth,
    yearly_returns,
)

__all__ = [
    "calibration",
    "coefficients",
    "correlations",
    "coverage",
    "cumulative_gain",
    "drawdown",
    "gain_over_rivals",
    "ic",
    "ic_decay",
    "importance",
    "ncomp",
    "placebo",
    "quantiles",
    "rolling_r2",
    "sensitivity",
    "trial_gains",
    "trials",
    "turnover",
    "validation_error",
    "wealth",
    "windows",
    "yearly_r2",
    "yearly_returns",
]
