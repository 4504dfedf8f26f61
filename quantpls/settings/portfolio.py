"""The `[portfolio]` table."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from quantpls.errors import QuantplsError
from quantpls.settings.base import Names, Number, PositiveCount, Settings, as_list

Style = Literal["long_short", "long_only", "proportional", "timing", "none"]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Window = Annotated[PositiveCount, Field(ge=2)]


class Portfolio(Settings):
    """How forecasts, or raw signals, are analysed and traded."""

    table_name = "portfolio"

    style: Style | None = None
    """By default `long_short` for a panel and `none` for one series, which can ask for `timing`."""
    quantiles: Annotated[Window, Field(le=100)] = 5
    """The number of buckets on each date."""
    cost_bps: NonNegative | str = 10
    """The cost of trading, in basis points of the amount traded, or the column that holds it."""
    returns: str | None = None
    """The column of one-period simple returns that positions earn. By default, the target's."""
    borrow_bps: NonNegative = 0
    """The yearly fee on short positions, in basis points."""
    delisting_return: Annotated[Number, Field(ge=-1)] = 0
    """What a name earns on the date after its last return, such as -0.3."""
    weight_by: str | None = None
    """A column, such as market value, in proportion to which names are weighted."""
    neutral_by: str | None = None
    """A column, such as the sector. Names are ranked, and legs balanced, within each of its groups."""
    max_weight: Positive | None = None
    """The largest weight, long or short, that a name may have."""
    volatility_target: Positive | None = None
    """The yearly volatility, such as 0.1, to which the book is scaled from its own past returns."""
    volatility_window: Window = 36
    """The dates from which that volatility is measured."""
    max_leverage: Positive = 3
    """The most by which the volatility target may multiply the book."""
    risk_aversion: Positive = 3
    """For `timing`: the position is the forecast over horizon × this × variance."""
    variance_window: Window = 60
    """For `timing`: the number of past returns in that variance."""
    min_position: Number = 0
    """For `timing`: the smallest position."""
    max_position: Number = 1.5
    """For `timing`: the largest position."""
    factors: Names = Field(default_factory=list)
    """Columns of factor returns for alpha and beta. By default, the equal-weighted universe."""
    group: str | None = None
    """A column, such as the sector, by which the IC is broken down. By default, `neutral_by`."""
    decay_horizons: Annotated[list[PositiveCount], BeforeValidator(as_list), Field(max_length=100)] | None = (
        None
    )
    """The horizons at which the IC is measured. By default, five that suit the frequency."""
    periods_per_year: Positive | None = None
    """For yearly figures. By default it is inferred from the calendar."""

    @model_validator(mode="after")
    def _positions_have_a_range(self) -> Self:
        if self.min_position > self.max_position:
            raise QuantplsError(
                f"portfolio.min_position = {self.min_position} is above portfolio.max_position = "
                f"{self.max_position}. Swap them."
            )
        return self

    @property
    def columns(self) -> list[str]:
        """The columns of the data that these settings name."""
        named = self.cost_bps, self.returns, self.weight_by, self.neutral_by, self.group, *self.factors
        return [name for name in named if isinstance(name, str)]
