"""Read the settings of site generators, without running them."""

import ast
import json
import posixpath
import tomllib
from contextlib import suppress
from typing import Any

import yaml

from .markdown.front_matter import load_yaml

MKDOCS = ("mkdocs.yml", "mkdocs.yaml")
SPHINX = ("conf.py",)
BOOK = ("book.toml",)
JEKYLL = ("_config.yml", "_config.yaml")
QUARTO = ("_quarto.yml", "_quarto.yaml")
HUGO = tuple(
    f"{name}.{suffix}" for name in ("hugo", "config") for suffix in ("toml", "yaml", "yml", "json")
)
MINTLIFY = ("docs.json", "mint.json")
ANTORA = ("antora.yml",)

INSIDE = frozenset((*MKDOCS, *SPHINX, *JEKYLL, *QUARTO, *HUGO, *MINTLIFY))
"""The names of the settings files that a page's reader asks for, anywhere in the docs folder."""
BESIDE = (
    *(f"../{name}" for name in (*MKDOCS, *JEKYLL, *QUARTO, *HUGO)),
    *(f"../../{name}" for name in HUGO),
)
"""Without a project, the only files outside the docs folder that a reader may ask for."""


def read_config(path: str, text: str) -> Any:
    """Parse YAML, JSON, TOML, or the literals that a Python file assigns. Raise `ValueError`."""
    try:
        match posixpath.splitext(path)[1]:
            case ".json":
                return json.loads(text)
            case ".toml":
                return tomllib.loads(text)
            case ".py":
                return _literals(text)
        return load_yaml(text)
    except (yaml.YAMLError, SyntaxError, ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} cannot be parsed ({' '.join(str(error).split())[:200]})"
        ) from None


def dig(data: object, *keys: str) -> Any:
    """Return the value under some keys, or None if the data has another shape."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def merged(*layers: object) -> dict[str, Any]:
    """Return the keys of those layers that are tables. A later one has the last word."""
    return {k: v for layer in layers if isinstance(layer, dict) for k, v in layer.items()}


def lowered(value: Any, done: dict[int, Any] | None = None) -> Any:
    """Lower the case of every key. `done` keeps a YAML alias from being copied each time."""
    done = {} if done is None else done
    if id(value) not in done and isinstance(value, dict):
        done[id(value)] = {str(key).lower(): lowered(item, done) for key, item in value.items()}
    elif id(value) not in done and isinstance(value, list):
        done[id(value)] = [lowered(item, done) for item in value]
    return done.get(id(value), value)


def folders_up(path: str, project: str | None) -> list[str]:
    """Return a page's folder and those above it, up to the project or a little above the docs."""
    parts = path.split("/")[:-1]
    inside = ["/".join(parts[:n]) for n in range(len(parts), -1, -1)]
    return inside + ["../" * n for n in range(1, (project or "../..").count("..") + 1)]


def plugin_options(mkdocs: object, *names: str, key: str = "plugins") -> dict[str, Any] | None:
    """Return the options that `mkdocs.yml` gives a plugin, or None if it is not turned on."""
    plugins = dig(mkdocs, key)
    for plugin in plugins if isinstance(plugins, list) else [plugins]:
        for name in names:
            if plugin == name or dig(plugin, name) is not None:
                return options if isinstance(options := dig(plugin, name), dict) else {}
    return None


def _literals(source: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for statement in ast.parse(source).body:
        match statement:
            case ast.Assign(targets, value):
                with suppress(ValueError, TypeError):
                    names = [target.id for target in targets if isinstance(target, ast.Name)]
                    found |= dict.fromkeys(names, ast.literal_eval(value))
    return found
