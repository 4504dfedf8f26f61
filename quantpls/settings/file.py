"""Study files: one TOML table for each class of settings."""

import datetime
import tomllib
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any

import tomli_w

from quantpls.errors import QuantplsError, suggest
from quantpls.settings.base import Settings
from quantpls.settings.data import Data, Target
from quantpls.settings.model import Model
from quantpls.settings.portfolio import Portfolio
from quantpls.settings.tests import Tests
from quantpls.settings.windows import Windows

TABLES: dict[str, type[Settings]] = {
    each.table_name: each for each in (Data, Target, Windows, Model, Tests, Portfolio)
}
MOST_BYTES = 1 << 22


def read_study_file(path: Path) -> dict[str, Any]:
    """Each table of the file as its class of settings; `[sweep]` as a mapping of dotted keys."""
    if not path.is_file():
        raise QuantplsError(f"There is no study file at {path}. `quantpls init DATA_FILE` writes one.")
    if path.stat().st_size > MOST_BYTES:
        raise QuantplsError(f"{path} is too large to be a study file. For data, use `quantpls init {path}`.")
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise QuantplsError(
            f"{path} is not UTF-8 text, as a TOML study file must be. Save it as UTF-8. "
            f"If it is data, use `quantpls init {path}`."
        ) from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        advice = "Text goes in quotes, and a Windows path in single quotes."
        advice = advice if path.suffix == ".toml" else f"If it is data, use `quantpls init {path}`."
        raise QuantplsError(f"{path} is not valid TOML: {error}. {advice}") from None
    for name, table in document.items():
        if name not in (*TABLES, "sweep"):
            home = next((home for home, kind in TABLES.items() if name in kind.model_fields), None)
            advice = f"Move it under [{home}]." if home else suggest(name, [*TABLES, "sweep"])
            raise QuantplsError(f"{path}: {name!r} is not a table of a study file. {advice}")
        if not isinstance(table, dict):
            raise QuantplsError(f"{path}: {name} = {table!r} must be a table. Write [{name}] above its keys.")
    for name in ("data", "target"):
        if name not in document:
            raise QuantplsError(
                f"{path} has no [{name}] table. `quantpls init DATA_FILE` writes a whole study."
            )
    return {
        name: TABLES[name](**table) if name in TABLES else _dotted(table) for name, table in document.items()
    }


def split_key(dotted: str) -> tuple[str, str]:
    """The table and the key of a setting such as `windows.max_train`."""
    table, _, key = dotted.partition(".")
    if table not in TABLES or key not in TABLES[table].model_fields:
        keys = [f"{name}.{key}" for name, kind in TABLES.items() for key in kind.model_fields]
        refusal = TABLES[table].refused.get(key) if table in TABLES else None
        raise QuantplsError(f"{dotted!r} is not a setting. {refusal or suggest(dotted, keys)}")
    return table, key


def _dotted(sweep: Mapping[str, Any]) -> dict[str, Any]:
    """TOML nests a dotted key that is not in quotes."""
    flat: dict[str, Any] = {}
    for name, value in sweep.items():
        flat |= (
            {f"{name}.{key}": each for key, each in value.items()}
            if isinstance(value, dict)
            else {name: value}
        )
    return flat


def plain(value: Any) -> Any:
    """Settings as TOML can hold them. What exists only in Python, such as a frame, is named in <brackets>."""
    if isinstance(value, Settings):
        return plain(dict(value))
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items() if each is not None}
    if isinstance(value, list | tuple):
        return ["none" if each is None else plain(each) for each in value]
    if isinstance(value, str | int | float | datetime.date):
        return value
    if isinstance(value, PurePath):
        return str(value)
    if hasattr(value, "get_params"):
        return f"<{' '.join(repr(value).split())}>"
    return f"<{getattr(value, '__qualname__', type(value).__name__)}, given in Python>"


def study_file_text(settings: Mapping[str, Any]) -> str:
    return tomli_w.dumps(settings)
