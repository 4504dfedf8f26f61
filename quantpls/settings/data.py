"""The `[data]` and `[target]` tables."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from quantpls.errors import QuantplsError
from quantpls.settings.base import Count, DateLike, Names, PositiveCount, Settings

TargetKind = Literal["returns", "log_returns", "prices", "label"]
TARGET_KINDS: tuple[TargetKind, ...] = ("returns", "log_returns", "prices", "label")


class Source(Settings):
    """Where a table is and how to read it."""

    source: Any = Field(default=None, repr=False)
    """A file, relative to the study file; in Python also a pandas or polars frame."""
    date: str = "date"
    """The column of dates."""
    asset: str | None = None
    """The column of asset ids. Leave it out for one time series."""
    duplicates: Literal["error", "first", "last"] = "error"
    """What to do with a repeated (date, asset)."""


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
