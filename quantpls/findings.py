"""What one part of a study adds to its result."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl


@dataclass(frozen=True)
class Findings:
    """Tables and summary entries, each as a function, so that nothing is built until it is asked for.

    A table is saved as `NAME.parquet`. The summary's keys become top-level keys of `summary.json`, except
    that the lists under `warnings`, each entry a `{"code", "message"}`, are joined across parts.
    """

    tables: Mapping[str, Callable[[], pl.DataFrame]] = field(default_factory=dict)
    summary: Callable[[], dict[str, Any]] = dict
