"""The one error type for anything a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class QuantplsError(ValueError):
    """Bad settings or bad data. The message gives the offending value and the remedy."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of `known`, or lists them when none is near."""
    by_folded = {option.casefold(): option for option in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    options = list(by_folded.values())
    more = f" and {len(options) - 20} more" if len(options) > 20 else ""
    return f"Choose from {', '.join(options[:20])}{more}."
