"""Modules that Monty lacks. Each is loaded only for a program that names it."""

import re
from functools import cache
from pathlib import Path

import pydantic_monty as monty

_FOLDER = Path(__file__).with_name("library")


@cache
def _sources() -> dict[str, str]:
    return {path.stem: path.read_text("utf-8") for path in _FOLDER.glob("*.monty")}


def modules_for(code: str) -> tuple[list[str], monty.OSAccess | None]:
    """Return the statements that load a program's imports, and the files that those read."""
    imports = re.findall(r"\b(?:import|from)[ \t][^\n]*", code)
    words = set(re.findall(r"\w+", " ".join(imports)))
    names = [name for name in _sources() if name.partition(".")[0] in words]
    files = {f"/{name.replace('.', '/')}.py": _sources()[name] for name in names}
    files |= {f"/{name.partition('.')[0]}/__init__.py": "" for name in names if "." in name}
    access = monty.OSAccess([monty.MemoryFile(path, text) for path, text in files.items()])
    return [f"import {name} as _module" for name in names], access if names else None
