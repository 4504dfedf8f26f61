"""The result of a study, the same whether it was just computed or read from a run folder."""

import datetime
import json
import platform
import tomllib
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from quantpls.errors import QuantplsError, suggest
from quantpls.findings import Findings
from quantpls.results import folder
from quantpls.results.latest import latest
from quantpls.results.overview import overview
from quantpls.settings.file import study_file_text

if TYPE_CHECKING:
    import pandas as pd

LIBRARIES = ("quantpls", "numpy", "scipy", "polars", "pandas", "statsmodels")


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """Tables are attributes, as pandas frames: `forecasts`, `windows`, `tuning` and the rest of `tables`."""

    kind: str
    """`study`, `backtest` or `sweep`."""
    settings: Mapping[str, Any]
    """Every setting, by table, as in the run folder's study file."""
    findings: Sequence[Findings]
    provenance: Callable[[], dict[str, Any]]
    attachments: Mapping[str, bytes] = field(default_factory=dict)
    """Files to keep with the run, such as the `prepare` file. They are never run."""

    @cached_property
    def _builders(self) -> dict[str, Callable[[], pl.DataFrame]]:
        return {name: build for part in self.findings for name, build in part.tables.items()}

    @cached_property
    def _built(self) -> dict[str, pl.DataFrame]:
        return {}

    @cached_property
    def _converted(self) -> dict[str, "pd.DataFrame"]:
        return {}

    @property
    def tables(self) -> list[str]:
        return list(self._builders)

    def frame(self, name: str) -> pl.DataFrame:
        """A table as a polars frame."""
        if name not in self._builders:
            raise QuantplsError(f"This {self.kind} has no table {name!r}. {suggest(name, self.tables)}")
        if name not in self._built:
            self._built[name] = self._builders[name]()
        return self._built[name]

    def table(self, name: str) -> "pd.DataFrame":
        """A table as a pandas frame. Changing it does not change the result."""
        if name not in self._converted:
            self._converted[name] = self.frame(name).to_pandas()
        return self._converted[name].copy(deep=False)

    def __getattr__(self, name: str) -> "pd.DataFrame":
        if name in vars(Result):
            return object.__getattribute__(self, name)
        if name.startswith("_") or name not in self._builders:
            tables = "" if name.startswith("_") else f" {suggest(name, self.tables)}"
            raise AttributeError(f"This result has no table {name!r}.{tables}")
        return self.table(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """The content of `summary.json`."""
        summaries = [part.summary() for part in self.findings]
        joined = [warning for summary in summaries for warning in summary.get("warnings", ())]
        merged = {key: value for summary in summaries for key, value in summary.items()}
        return folder.as_json(merged | {"warnings": joined})

    @cached_property
    def manifest(self) -> dict[str, Any]:
        """The format, when and with which versions the run was made, and the hash of its data."""
        return {"format": folder.FORMAT, "kind": self.kind} | self.provenance()

    def summary(self) -> "pd.DataFrame":
        """A row for each model, with its errors, tests and, where there is one, its portfolio."""
        return self.table("trials") if self.kind == "sweep" else overview(self.metrics)

    def latest(self) -> "pd.DataFrame":
        """The forecasts of the newest date, and where there is a portfolio, its book and trades."""
        if self.kind == "sweep":
            raise QuantplsError("A sweep has no forecasts of its own. Run the chosen trial as a study.")
        # The first findings describe the sample, and cost nothing to summarise.
        for doubt in self.findings[0].summary().get("warnings", ()):
            if doubt["code"].startswith("last_date"):
                warnings.warn(doubt["message"], stacklevel=2)
        return latest(self).to_pandas()

    def including(self, findings: Findings) -> "Result":
        """This result with more findings, such as a placebo's."""
        return replace(self, findings=[*self.findings, findings])

    def report(self, path: str | PathLike[str]) -> Path:
        """Writes the report, one self-contained HTML file."""
        from quantpls.reporting.page import write_report

        return write_report(self, Path(path))

    def export(self, path: str | PathLike[str], force: bool = False) -> list[Path]:
        """Writes each figure of the report as SVG and PNG, and each table as Markdown and LaTeX."""
        from quantpls.reporting.export import export

        return export(self, Path(path), force)

    def save(self, path: str | PathLike[str], force: bool = False, csv: bool = False) -> Path:
        """Writes the run folder. `force` replaces an earlier run; `csv` adds each table as CSV."""
        with folder.new_run_folder(Path(path), force, self.manifest) as draft:
            self.write_into(draft, csv)
        return Path(path)

    def write_into(self, draft: Path, csv: bool = False) -> None:
        """Writes all but the manifest into a folder from `new_run_folder`."""
        for name, content in self.attachments.items():
            (draft / name).write_bytes(content)
        (draft / folder.STUDY).write_text(study_file_text(self.settings), encoding="utf-8")
        folder.write_json(draft / folder.SUMMARY, self.metrics)
        for name in self.tables:
            self.frame(name).write_parquet(draft / f"{name}.parquet")
            if csv:
                from quantpls.results.spreadsheet import write_csv

                write_csv(self.frame(name), draft / f"{name}.csv")
        self.report(draft / folder.REPORT)

    def __repr__(self) -> str:
        return f"<quantpls {self.kind} with the tables {', '.join(self.tables)}>\n{self.summary()}"

    def _repr_html_(self) -> str:
        from quantpls.reporting.page import notebook_summary

        return notebook_summary(self)


def provenance(data_hash: Callable[[], str], sources: Sequence[Mapping[str, str]]) -> dict[str, Any]:
    return {
        "created": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "versions": {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
        "data_hash": data_hash(),
        "sources": folder.as_json(sources),
    }


def load_result(path: str | PathLike[str]) -> Result:
    """Reads a run folder. It needs no data and runs no code of the study."""
    run = Path(path)
    manifest = folder.read_manifest(run)
    names = [Path(name).name for name in manifest.pop("files")]
    try:
        # Read now, so that the result outlives its folder.
        stored = {name: (run / name).read_bytes() for name in names if name.endswith((".parquet", ".py"))}
        summary = json.loads((run / folder.SUMMARY).read_bytes())
        settings = tomllib.loads((run / folder.STUDY).read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise QuantplsError(
            f"The run folder {run} is damaged: {error}. Restore it, or run the study again."
        ) from None

    def read_table(name: str) -> pl.DataFrame:
        try:
            return pl.read_parquet(stored[name])
        except pl.exceptions.PolarsError as error:
            raise QuantplsError(
                f"{run / name} is damaged: {error}. Restore it, or run the study again."
            ) from None

    tables = {Path(name).stem: partial(read_table, name) for name in stored if name.endswith(".parquet")}
    attachments = {name: content for name, content in stored.items() if name.endswith(".py")}
    return Result(
        manifest["kind"], settings, [Findings(tables, lambda: summary)], lambda: manifest, attachments
    )
