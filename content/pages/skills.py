"""Skills in the form that the Agent Skills specification asks for, each with all of its files."""

import hashlib
import io
import json
import posixpath
import re
import threading
import unicodedata
import zipfile
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import yaml
from cachetools import LRUCache, cached

from ..formats.markdown.plain import one_line
from ..problems import Problem
from ..sources.listing import SKILL_FILE
from .assets import Assets, SkillFile
from .page import Page
from .prompts import Prompt

MOST_FILES, MOST_BYTES = 512, 16 * 1024 * 1024
_NAME_CHARS, _DESCRIPTION_CHARS, _HEADER_CHARS = 64, 1024, 60_000
_HEADER = re.compile(r"---[ \t]*\n(?P<data>[^\x85\u2028\u2029\ufeff]*)^---[ \t]*\n", re.MULTILINE)
_REFUSED = (yaml.AnchorToken, yaml.AliasToken, yaml.TagToken)
_NAMED_PATH = re.compile(r"[\w./-]+\w")


class File(NamedTuple):
    digest: str
    size: int


@dataclass(frozen=True, eq=False)
class Skill:
    prompt: Prompt
    front_matter: dict[str, Any]
    source: bytes
    """Its SKILL.md, whose front matter is as above."""
    files: dict[str, File]
    """By their paths in the skill's folder, SKILL.md first."""
    assets: Assets

    @property
    def name(self) -> str:
        return str(self.front_matter["name"])

    @property
    def folder(self) -> str:
        """Return what precedes its files' paths in their source."""
        return _folder_of(self.prompt.page)

    def read(self, path: str) -> bytes | None:
        """Return one of its files, or None if it has no such file any more."""
        if path == SKILL_FILE:
            return self.source
        asset = path in self.files and self.assets.find(self.folder + path)
        return asset.read(MOST_BYTES) if asset else None

    def archive(self) -> bytes:
        """Return its files as a zip archive, which has the same bytes each time."""
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            for path in self.files:
                data, entry = self.read(path) or b"", zipfile.ZipInfo(path)
                entry.external_attr = (0o100755 if data.startswith(b"#!") else 0o100644) << 16
                archive.writestr(entry, data)
        return buffer.getvalue()

    @cached_property
    def archive_digest(self) -> str:
        return describe(self.archive()).digest


def describe(data: bytes) -> File:
    return File(f"sha256:{hashlib.sha256(data).hexdigest()}", len(data))


def collect_skills(
    prompts: Iterable[Prompt], by_mount: Mapping[str, Assets]
) -> tuple[dict[str, Skill], list[Problem]]:
    """Return the skills by name, and what keeps any of them from being served as written."""
    skills: dict[str, Skill] = {}
    problems = []
    for prompt in (prompt for prompt in prompts if prompt.kind == "skill"):
        page, assets = prompt.page, by_mount[prompt.page.mount]
        name = _free_name(prompt.name, skills)
        front_matter, header = _front_matter(prompt, name)
        if header != page.document.header:
            message = f"not a valid skill, so it is served with new front matter, as {name}"
            problems.append(Problem(page.source_path, 1, message))
        source, others = (header + page.text).encode(), dict(_files(page, assets))
        if (
            len(others) >= MOST_FILES
            or len(source) + sum(s.size for s in others.values()) > MOST_BYTES
        ):
            message = f"its files are left out: they pass {MOST_FILES}, or {MOST_BYTES >> 20} MiB"
            problems.append(Problem(page.source_path, None, message))
            others = {}
        files = {SKILL_FILE: describe(source)}
        for path, (_, version) in others.items():
            if file := _described(assets, _folder_of(page) + path, version):
                files[path] = file
        skills[name] = Skill(prompt, front_matter, source, files, assets)
    return skills, problems


@cached(LRUCache(10_000), key=lambda assets, path, version: (path, version), lock=threading.Lock())
def _described(assets: Assets, path: str, version: Hashable) -> File | None:
    asset = assets.find(path)
    data = asset and asset.read(MOST_BYTES)
    return None if data is None else describe(data)


def _folder_of(page: Page) -> str:
    return posixpath.join(posixpath.dirname(page.path), "")


def _files(page: Page, assets: Assets) -> Iterator[tuple[str, SkillFile]]:
    """Yield a skill's other files: all in its own folder, or among other docs those it names."""
    folder = _folder_of(page)
    if page.path != folder + SKILL_FILE:
        return
    named = {path.removeprefix("./") for path in _NAMED_PATH.findall(page.text)}
    for path, file in assets.skill_files(folder).items():
        own = path.removeprefix(folder)
        if own != SKILL_FILE and "\\" not in own and (folder or own in named):
            yield own, file


def _free_name(wanted: str, taken: dict[str, Skill]) -> str:
    letters = unicodedata.normalize("NFKD", wanted).encode("ascii", "ignore").decode()
    name = base = "-".join(re.findall("[a-z0-9]+", letters))[:_NAME_CHARS].rstrip("-") or "skill"
    number = 1
    while name in taken:
        number += 1
        name = f"{base[: _NAME_CHARS - 8].rstrip('-')}-{number}"
    return name


def _front_matter(prompt: Prompt, name: str) -> tuple[dict[str, Any], str]:
    """Return a skill's front matter as fields and text: the author's, if all clients take it."""
    written = _fields(prompt.page.document.header)
    about = written.get("description")
    if not (isinstance(about, str) and 0 < len(about) <= _DESCRIPTION_CHARS):
        about = one_line(prompt.description or prompt.page.title, _DESCRIPTION_CHARS) or name
    required = {"name": name, "description": about}
    if (fields := required | written | required) == written:
        return written, prompt.page.document.header
    lines = (
        f"{key if key in required else json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}\n"
        for key, value in fields.items()
    )
    return fields, f"---\n{''.join(lines)}---\n"


def _fields(header: str) -> dict[str, Any]:
    """Parse front matter with YAML 1.2's types, or return nothing if JSON cannot hold it."""
    import yamlcore  # Most docs have no skill.

    block = _HEADER.fullmatch(header) if len(header) < _HEADER_CHARS else None
    with suppress(yaml.YAMLError, ValueError, TypeError, RecursionError):
        if block and not any(isinstance(token, _REFUSED) for token in yaml.scan(block["data"])):
            fields = yaml.load(block["data"], yamlcore.CoreLoader)
            text = json.dumps(fields, allow_nan=False, ensure_ascii=False).encode()
            if isinstance(fields, dict) and json.loads(text) == fields:
                return fields
    return {}
