"""The `[data]` and `[target]` tables."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from quantpls.errors import QuantplsError
from quantpls.settings.base import Count, DateLike, Names, PositiveCount, Settings, as_list

Period = Literal["day", "week", "month", "quarter", "year"]
TargetKind = Literal["returns", "log_returns", "prices", "label"]
TARGET_KINDS: tuple[TargetKind, ...] = ("returns", "log_returns", "prices", "label")
CATALOG_PREFIX = "catalog:"


class Source(Settings):
    """Where a table is and how to read it."""

    table_name = "read"

    source: Any = Field(default=None, repr=False)
    """A file, folder or glob, relative to the study file, or `"catalog:NAME"`. In Python also a frame."""
    date: str = Field(default="date", min_length=1)
    """The column of dates."""
    asset: str | None = None
    """The column of asset ids. Leave it out for one time series."""
    table: str | PositiveCount | None = None
    """Which sheet, stacked table or file of a zip: its title, a part of it, or its number from 1."""
    date_format: str | None = None
    """How dates are written, where that is not plain: a pattern such as `"%d/%m/%Y"`, `"excel"` or
    `"count"`."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where the file does not show it."""
    missing: Annotated[list[int | float | str], BeforeValidator(as_list)] = Field(default_factory=list)
    """Extra codes that stand for a missing value, such as `[-99.99, -999]`."""
    percent: Names = Field(default_factory=list)
    """Names or globs of the columns held in percent. They are divided by 100."""
    wide: Annotated[str, Field(min_length=1)] | None = None
    """For one column per asset: the name, such as `"ret"`, under which their values are stacked."""
    shared: Names = Field(default_factory=list)
    """With `wide`: names or globs of columns that are not assets, such as a risk-free rate."""
    duplicates: Literal["error", "first", "last", "compound"] = "error"
    """Which row of a repeated (date, asset) counts. `compound` is `last`, with the target's returns
    chained."""
    frequency: Period | None = None
    """Makes the stamps of one day, week, month, quarter or year one date: its last day."""
    hindsight: bool = False
    """For a catalog entry: keep the columns that nobody could have known at the time."""
    publication_lags: bool = True
    """For a catalog entry: move each series to the date on which it was published."""

    @property
    def catalog_name(self) -> str | None:
        """NAME, if the source is `"catalog:NAME"`."""
        named = isinstance(self.source, str) and self.source.startswith(CATALOG_PREFIX)
        return self.source.removeprefix(CATALOG_PREFIX).strip() if named else None

    def located_in(self, folder: Path) -> Self:
        """A copy whose relative paths start from `folder`. Nothing is opened."""
        if (
            not isinstance(self.source, str | Path)
            or self.catalog_name is not None
            or "://" in str(self.source)
        ):
            return self
        return self.replace(source=str(folder.absolute() / Path(self.source).expanduser()))


class Data(Source):
    """The signals, and which rows take part."""

    table_name = "data"

    signals: Annotated[Names, Field(min_length=1)]
    """Names or globs of the signal columns, such as `["mom_*", "value"]`."""
    start: DateLike | None = None
    """The first date of the sample. Earlier rows still warm signals up."""
    end: DateLike | None = None
    """The last date of the sample."""
    prepare: str | Callable[..., Any] | None = None
    """`"signals.py:build"` or a function: takes the frame, sorted by date, and adds signals."""
    lag: dict[str, Count] = Field(default_factory=dict)
    """Signals, by name or glob, that are known some dates late: `{ infl = 1 }`."""
    max_age: Count = 0
    """For how many dates a row of signals carries forward to rows that have none."""
    universe: str | None = None
    """A true/false column: who is ranked, trained on and entered. It never filters later returns."""
    cross_section: Literal["none", "demean", "zscore", "rank"] = "none"
    """How each signal is transformed across the assets of each date."""
    sample_weight: str | None = None
    """A column of row weights, for fits and scores."""

    def __init__(self, source: Any = None, **values: Any) -> None:
        super().__init__(source=source, **values)

    @model_validator(mode="after")
    def _has_source(self) -> Self:
        if self.source is None:
            raise QuantplsError('data.source is required. Give a file, such as source = "panel.parquet".')
        return self

    @model_validator(mode="after")
    def _names_a_function(self) -> Self:
        if isinstance(self.prepare, str):
            file, _, function = self.prepare.rpartition(":")
            if not (file and function.isidentifier()):
                raise QuantplsError(
                    f"data.prepare = {self.prepare!r} must name a file and a function in it, "
                    'such as "signals.py:build".'
                )
        return self

    @property
    def prepare_file(self) -> Path | None:
        """The file that `prepare` names, unless it is a function or not set."""
        return Path(self.prepare.rpartition(":")[0]) if isinstance(self.prepare, str) else None

    def located_in(self, folder: Path) -> Self:
        located = super().located_in(folder)
        if self.prepare_file is None:
            return located
        function = str(self.prepare).rpartition(":")[2]
        return located.replace(prepare=f"{folder.absolute() / self.prepare_file.expanduser()}:{function}")


class Target(Source):
    """What is forecast. Several columns or several horizons make several responses."""

    table_name = "target"

    returns: str | Annotated[list[str], Field(min_length=1)] | None = None
    """The column with the simple return of the period that ends at the row's date. It is compounded."""
    log_returns: str | Annotated[list[str], Field(min_length=1)] | None = None
    """The column with a log return, growth rate or other additive value of that period. It is summed."""
    prices: str | Annotated[list[str], Field(min_length=1)] | None = None
    """The column of prices."""
    label: str | Annotated[list[str], Field(min_length=1)] | None = None
    """The column with the finished, forward-looking label of each row."""
    horizon: PositiveCount | Annotated[list[PositiveCount], Field(min_length=1)]
    """The number of dates that the label spans, such as 1."""
    delay: Count = 0
    """Dates between the signal and the entry."""
    excess_of: str | None = None
    """A column of the same kind, such as the risk-free rate. Its label is subtracted."""
    demean: bool = False
    """Subtract each date's mean label."""
    gaps: Literal["drop", "skip"] = "drop"
    """A hole in the returns followed by a value gives no label (`drop`), or counts as 0 (`skip`)."""

    @model_validator(mode="after")
    def _names_one_kind(self) -> Self:
        given = [kind for kind in TARGET_KINDS if getattr(self, kind) is not None]
        if len(given) != 1:
            raise QuantplsError(
                f"[target] needs exactly one of {', '.join(TARGET_KINDS)}, "
                f'but has {" and ".join(given) or "none"}. For example: returns = "ret".'
            )
        if self.kind == "label" and len(self.horizons) not in (1, len(self.columns)):
            raise QuantplsError(
                f"target.horizon = {self.horizon} does not fit target.label = {self.label!r}. "
                "A finished label has one horizon: give one for all labels, or one for each."
            )
        return self

    @model_validator(mode="after")
    def _reads_only_its_own_source(self) -> Self:
        for key, field in Source.model_fields.items():
            unused = self.source is None and key not in ("date", "asset")
            if unused and getattr(self, key) != field.get_default(call_default_factory=True):
                raise QuantplsError(
                    f"target.{key} = {getattr(self, key)!r} says how to read target.source, "
                    f"which is not set. Move {key} to [data], or name the second file."
                )
        return self

    @property
    def kind(self) -> TargetKind:
        return next(kind for kind in TARGET_KINDS if getattr(self, kind) is not None)

    @property
    def columns(self) -> list[str]:
        named = getattr(self, self.kind)
        return [named] if isinstance(named, str) else named

    @property
    def horizons(self) -> list[int]:
        return [self.horizon] if isinstance(self.horizon, int) else self.horizon

    @property
    def responses(self) -> list[tuple[str, int]]:
        """The distinct (column, horizon) pairs. The first is the headline."""
        if self.kind == "label" and len(self.horizons) > 1:
            return list(dict.fromkeys(zip(self.columns, self.horizons, strict=True)))
        return list(dict.fromkeys((column, horizon) for column in self.columns for horizon in self.horizons))
