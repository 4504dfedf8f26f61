"""The run folder: it appears whole or not at all, and replaces only a run, and only when told to."""

import json
import math
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from quantpls.errors import QuantplsError

FORMAT = 1
MANIFEST = "manifest.json"
SUMMARY = "summary.json"
STUDY = "study.toml"
REPORT = "report.html"


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        version, _, _ = int(manifest["format"]), manifest["versions"]["quantpls"], manifest["files"]
    except (OSError, ValueError, KeyError, TypeError):
        raise QuantplsError(
            f"{folder} is not a run folder: it has no {MANIFEST} written by quantpls. "
            "Give the folder that `quantpls run --out` made."
        ) from None
    if version > FORMAT:
        raise QuantplsError(
            f"{folder} has format {version}, and this quantpls reads up to {FORMAT}. Upgrade it."
        )
    return manifest


def check_destination(folder: Path, force: bool) -> None:
    """Refuses now what saving would refuse after the work is done."""
    parent = (
        next(each for each in folder.resolve().parents if each.exists())
        if folder.resolve().parents
        else folder
    )
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise QuantplsError(
            f"Cannot write {folder}: {parent} is not a folder you can write in. Choose another."
        )
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    try:
        read_manifest(folder)
    except QuantplsError:
        raise QuantplsError(
            f"{folder} exists and is not a run folder that this version can replace. Choose a new folder."
        ) from None
    if not force:
        raise QuantplsError(
            f"{folder} already holds a run. Choose a new folder, "
            "or replace it with --force (force=True in Python)."
        )


@contextmanager
def new_run_folder(folder: Path, force: bool, manifest: Mapping[str, Any]) -> Iterator[Path]:
    """Gives a hidden folder to fill. On success it gets its manifest and takes the place of `folder`.

    Files that the user added to the run being replaced are carried over.
    """
    check_destination(folder, force)
    folder = folder.resolve()
    draft, retired = (
        folder.with_name(f".{folder.name}.{uuid.uuid4().hex[:8]}.{end}") for end in ("partial", "old")
    )
    try:
        draft.mkdir(parents=True)
        yield draft
        write_json(draft / MANIFEST, {**manifest, "files": sorted(each.name for each in draft.iterdir())})
        check_destination(folder, force)
        if (folder / MANIFEST).exists():
            _carry_over(folder, draft)
        if folder.exists():
            folder.rename(retired)
        draft.rename(folder)
    finally:
        if retired.exists() and not folder.exists():
            retired.rename(folder)
        for leftover in (draft, retired):
            shutil.rmtree(leftover, ignore_errors=True)


def _carry_over(old: Path, new: Path) -> None:
    own = {MANIFEST, *read_manifest(old)["files"]}
    for entry in (each for each in old.iterdir() if each.name not in own):
        if (new / entry.name).exists():
            raise QuantplsError(
                f"{entry} is not part of the old run, and the new run has a file of that name. Move it."
            )
        if entry.is_dir() and not entry.is_symlink():
            shutil.copytree(entry, new / entry.name, symlinks=True)
        else:
            shutil.copy2(entry, new / entry.name, follow_symlinks=False)


def write_json(path: Path, content: Any) -> None:
    path.write_text(json.dumps(as_json(content), indent=2, allow_nan=False) + "\n", encoding="utf-8")


def as_json(value: Any) -> Any:
    """Plain values, with None for a number that is not finite and ISO text for a date."""
    if isinstance(value, Mapping):
        return {str(key): as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [as_json(each) for each in value]
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value.isoformat() if hasattr(value, "isoformat") else value
