"""A study: its settings, and the steps from them to a result."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quantpls.arrays import Floats
from quantpls.data.build import load_panel
from quantpls.data.panel import Panel
from quantpls.errors import QuantplsError, suggest
from quantpls.evaluation.sample import sample_findings
from quantpls.evaluation.scores import score_findings
from quantpls.findings import Findings
from quantpls.portfolio.backtest import backtest
from quantpls.results.result import Result, provenance
from quantpls.settings.data import Data, Target
from quantpls.settings.file import TABLES, plain, read_study_file
from quantpls.settings.model import Model
from quantpls.settings.portfolio import Portfolio
from quantpls.settings.tests import Tests
from quantpls.settings.windows import Windows
from quantpls.walkforward.plan import Plan
from quantpls.walkforward.rows import TrainingRows
from quantpls.walkforward.tables import walk_findings
from quantpls.walkforward.walk import Walk, plan_walk, walk_forward

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Study:
    """Does this data forecast this target out of sample? Nothing is read until a method is called."""

    data: Data
    target: Target
    windows: Windows | None = None
    model: Model = field(default_factory=Model)
    portfolio: Portfolio = field(default_factory=Portfolio)
    tests: Tests = field(default_factory=Tests)
    sweep: Mapping[str, Any] = field(default_factory=dict)
    """Dotted keys with the values to try, for `qp.sweep`."""

    def __post_init__(self) -> None:
        for name, kind in TABLES.items():
            given = getattr(self, name)
            if isinstance(given, Mapping):
                object.__setattr__(self, name, kind(**given))
            elif given is None and name in ("model", "portfolio", "tests"):
                object.__setattr__(self, name, kind())
            elif not isinstance(given, kind) and not (given is None and name == "windows"):
                raise QuantplsError(f"{name} must be qp.{kind.__name__}(...), not {type(given).__name__}.")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Study":
        """Reads a study file. Paths in it are relative to its folder."""
        study, folder = cls(**read_study_file(Path(path))), Path(path).absolute().parent
        return replace(study, data=study.data.located_in(folder), target=study.target.located_in(folder))

    def replace(self, changes: Mapping[str, Any]) -> "Study":
        """A copy with some settings changed, as in `study.replace({"windows.max_train": 120})`."""
        by_table: dict[str, dict[str, Any]] = {}
        for dotted, value in changes.items():
            table, _, key = dotted.partition(".")
            if table not in TABLES or not key:
                keys = [f"{name}.{key}" for name, kind in TABLES.items() for key in kind.model_fields]
                raise QuantplsError(f"{dotted!r} is not a setting. {suggest(dotted, keys)}")
            by_table.setdefault(table, {})[key] = value
        changed: dict[str, Any] = {
            table: getattr(self, table).replace(**values) if getattr(self, table) else values
            for table, values in by_table.items()
        }
        return replace(self, **changed)

    def run(self) -> Result:
        """Computes the forecasts. Scores and the backtest follow when they are first asked for."""
        windows = self.required_windows
        panel = self.panel()
        return self.result_of(panel, walk_forward(panel, windows, self.model))

    def backtest(self) -> Result:
        """Analyses and trades every raw signal on its own. No model is fitted."""
        panel = load_panel(self.data, self.target)
        names = panel.signal_names
        scores = _OnDemand(names, lambda name: panel.signals.column(names.index(name)))
        findings = [sample_findings(panel), backtest(panel, scores, self.portfolio, None)]
        return self.record("backtest", panel, findings)

    def plan(self, folds: bool = False) -> "pd.DataFrame":
        """The windows, or with `folds` their inner folds, with real dates. Nothing is fitted."""
        plan = self.planned()
        return (plan.fold_table() if folds else plan.window_table()).to_pandas()

    def planned(self) -> Plan:
        """The windows and folds as positions in the calendar."""
        windows = self.required_windows
        panel = self.panel()
        return plan_walk(panel, TrainingRows.of(panel), windows, self.model)

    @property
    def required_windows(self) -> Windows:
        if self.windows is None:
            raise QuantplsError(
                "A walk-forward study needs [windows], with min_train, max_train or first_forecast. "
                "In Python: windows=qp.Windows(min_train=120)."
            )
        return self.windows

    @property
    def model_data(self) -> Data:
        """`data`, with the model's controls among its signals."""
        controls = self.model.controls
        return self.data.replace(signals=[*self.data.signals, *controls]) if controls else self.data

    def panel(self) -> Panel:
        """The data as the models see it."""
        return load_panel(self.model_data, self.target)

    def result_of(self, panel: Panel, walk: Walk) -> Result:
        """The result of a walk forward over this study's panel."""
        models = [name for name in walk.forecasts if name not in ("historical_mean", "zero")]
        scores = _OnDemand(models, walk.by_panel_row)
        findings = [
            score_findings(panel, walk, self.tests),
            walk_findings(panel, walk),
            backtest(panel, scores, self.portfolio, walk.by_panel_row("historical_mean")),
        ]
        return self.record("study", panel, [sample_findings(panel), *findings])

    def record(self, kind: str, panel: Panel, findings: Sequence[Findings]) -> Result:
        """A result that keeps this study's settings, `prepare` file and data hash with its findings."""
        settings = plain({name: getattr(self, name) for name in TABLES} | {"sweep": self.sweep or None})
        attachments = {}
        if script := self.data.prepare_file:
            attachments[script.name] = script.read_bytes()
            settings["data"]["prepare"] = f"{script.name}:{settings['data']['prepare'].rpartition(':')[2]}"
        return Result(kind, settings, findings, partial(provenance, panel.fingerprint), attachments)


class _OnDemand(Mapping[str, Floats]):
    """Scores made one at a time, since all at once could be a second copy of the data."""

    def __init__(self, names: Sequence[str], make: Callable[[str], Floats]) -> None:
        self._names, self._make = names, make

    def __getitem__(self, name: str) -> Floats:
        if name not in self._names:
            raise KeyError(name)
        return self._make(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
