"""What every table of settings shares: validation, and errors that give the value and the remedy."""

import datetime
import reprlib
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from quantpls.errors import QuantplsError, suggest

# Counts of dates above this are typing mistakes: it is a century of five-minute bars.
MOST_DATES = 10_000_000


def _refuse_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


def as_list(value: Any) -> Any:
    """Lets one value stand for a list of one."""
    return [value] if isinstance(value, str | int | float) else value


Number = Annotated[float, BeforeValidator(_refuse_flag), Field(allow_inf_nan=False)]
Count = Annotated[int, Field(ge=0, le=MOST_DATES), BeforeValidator(_refuse_flag)]
PositiveCount = Annotated[int, Field(ge=1, le=MOST_DATES), BeforeValidator(_refuse_flag)]
Names = Annotated[list[str], BeforeValidator(as_list)]
DateLike = int | str | datetime.datetime | datetime.date


class Settings(BaseModel):
    """One table of a study file. The docstring under each field is its entry in the reference."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", arbitrary_types_allowed=True, use_attribute_docstrings=True
    )

    table_name: ClassVar[str]
    # Keys that users are known to try, with what to tell them.
    refused: ClassVar[Mapping[str, str]] = {}

    def __init__(self, /, **values: Any) -> None:
        known = type(self).model_fields
        for key in values:
            if key not in known:
                advice = self.refused.get(key) or suggest(key, known)
                raise QuantplsError(f"{self.table_name}.{key} is not a setting. {advice}")
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise self._explain(error, values) from None

    def replace(self, **changes: Any) -> Self:
        """A copy with some settings changed, validated like a new one."""
        return type(self)(**{key: getattr(self, key) for key in self.model_fields_set} | changes)

    @classmethod
    def _explain(cls, error: ValidationError, values: Mapping[str, Any]) -> QuantplsError:
        problems = error.errors()
        cause = problems[0].get("ctx", {}).get("error")
        if isinstance(cause, QuantplsError):
            return cause
        key = str(problems[0]["loc"][0])
        meaning = " ".join((cls.model_fields[key].description or "").split())
        if key not in values:
            return QuantplsError(f"{cls.table_name}.{key} is required. {meaning}")
        reasons = dict.fromkeys(
            problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            for problem in problems
            if problem["loc"][0] == key
        )
        return QuantplsError(
            f"{cls.table_name}.{key} = {reprlib.repr(values[key])} is not valid: "
            f"{', or '.join(reasons)}. {meaning}"
        )
