"""The `[windows]` table."""

from collections.abc import Mapping
from typing import ClassVar, Literal, Self

from pydantic import model_validator

from quantpls.errors import QuantplsError
from quantpls.settings.base import Count, DateLike, PositiveCount, Settings


class Windows(Settings):
    """When models are fitted, and on which dates."""

    table_name = "windows"
    refused: ClassVar[Mapping[str, str]] = {
        "embargo": "The embargo is automatic (delay + horizon − 1 dates) and cannot be turned off. "
        "Use extra_embargo to leave out more dates on top of it."
    }

    min_train: PositiveCount | None = None
    """Training dates needed before the first fit. By default, `max_train`."""
    max_train: PositiveCount | None = None
    """Training dates of a rolling window. Leave it out for an expanding one."""
    first_forecast: DateLike | None = None
    """No forecast is made before this date."""
    refit_every: PositiveCount | Literal["month", "quarter", "year"] = 1
    """Dates between fits, or the period on whose first date a fit is made."""
    extra_embargo: Count = 0
    """Dates left out of training on top of the automatic embargo."""

    @model_validator(mode="after")
    def _has_a_start(self) -> Self:
        if self.min_train is None and self.max_train is None and self.first_forecast is None:
            raise QuantplsError(
                "[windows] needs min_train, max_train or first_forecast. For example: min_train = 120."
            )
        if self.min_train and self.max_train and self.min_train > self.max_train:
            raise QuantplsError(
                f"windows.min_train = {self.min_train} is above windows.max_train = {self.max_train}. "
                "Lower min_train, or use first_forecast to start later."
            )
        return self
