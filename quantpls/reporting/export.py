"""The report's figures and tables as files for a paper."""

from pathlib import Path

from quantpls.errors import QuantplsError
from quantpls.reporting.contents import contents, render
from quantpls.reporting.formats import Table
from quantpls.results.result import Result


def export(result: Result, folder: Path, force: bool) -> list[Path]:
    files: dict[str, bytes] = {}
    for _, name, content in contents(result):
        if isinstance(content, Table):
            files |= {f"{name}.md": content.markdown().encode(), f"{name}.tex": content.latex().encode()}
        else:
            files |= {f"{name}.{kind}": render(content, result, kind) for kind in ("svg", "png")}
    if not force and (taken := [name for name in files if (folder / name).exists()]):
        raise QuantplsError(
            f"{folder / taken[0]} already exists. Choose another folder, or replace it with --force."
        )
    folder.mkdir(parents=True, exist_ok=True)
    for name, written in files.items():
        (folder / name).write_bytes(written)
    return [folder / name for name in files]
