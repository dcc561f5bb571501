"""Agent skills: one for the gateway itself, and those among the docs."""

import json
from posixpath import dirname
from typing import Any
from urllib.parse import quote

from fanlight.content.formats.markdown.plain import one_line
from fanlight.content.pages.skills import Skill, describe
from fanlight.content.sources.listing import SKILL_FILE
from fanlight.content.text.decoding import exact_text

from .. import routes
from ..guide.prose import usage
from ..resources import MARKDOWN, PLAIN, Resource, redirect, resource
from ..templating import render
from ..view import SiteView


def skill_index(view: SiteView) -> dict[str, Any]:
    """List the gateway's own skill and then the folder's, one of which may take its name."""
    name, (description, source) = view.identity.slug, _own_skill(view)
    entries = {name: _entry(view, name, description, describe(source).digest)}
    for name, skill in view.snapshot.skills.items() if view.snapshot else ():
        is_archive = len(skill.files) > 1
        digest = skill.archive_digest if is_archive else skill.files[SKILL_FILE].digest
        entries[name] = _entry(view, name, skill.front_matter["description"], digest, is_archive)
    return {
        "$schema": "https://schemas.agentskills.io/discovery/0.2.0/schema.json",
        "skills": list(entries.values()),
    }


def skill_file(view: SiteView) -> Resource | None:
    name, _, path = view.path.removeprefix(f"{routes.SKILLS}/").partition("/")
    if not path and name.endswith(".zip") and (skill := _find(view, name.removesuffix(".zip"))):
        return resource(skill.archive(), "application/zip")
    if not (skill := _find(view, name)):
        is_own = (name, path) == (view.identity.slug, SKILL_FILE)
        return resource(_own_skill(view)[1], MARKDOWN) if is_own else None
    if (data := skill.read(path)) is not None:
        # Never HTML or a script, which a browser would run as this site's.
        is_text = exact_text(data) is not None
        kind = MARKDOWN if path.endswith(".md") else PLAIN
        return resource(data, kind if is_text else "application/octet-stream")
    # A skill that is one page among others names those by relative paths.
    beside = f"{dirname('/' + skill.prompt.page.source_path).rstrip('/')}/{path}"
    if view.snapshot and view.snapshot.asset(beside):
        return redirect(view.prefix + quote(beside))
    found = view.snapshot and view.snapshot.by_alias(beside)
    return redirect(view.prefix + found.markdown_path) if found else None


def _find(view: SiteView, name: str) -> Skill | None:
    """Return a skill by its name, or by its name as a prompt, which allows more characters."""
    skills = view.snapshot.skills if view.snapshot else {}
    return skills.get(name) or next((s for s in skills.values() if s.prompt.name == name), None)


def _own_skill(view: SiteView) -> tuple[str, bytes]:
    """Return the description and the text of the gateway's own skill."""
    identity = view.identity
    about = one_line(identity.description, 600).rstrip(".")
    description = f"{about}. " * bool(about) + (
        f"Use this to {'search, read and ' if view.snapshot else ''}call "
        f"{one_line(identity.name)} over MCP, A2A or REST."
    )
    source = render(
        "skill.md", view, name=identity.slug, description=json.dumps(description), usage=usage(view)
    )
    return description, source.encode()


def _entry(
    view: SiteView, name: str, description: str, digest: str, is_archive: bool = False
) -> dict[str, str]:
    return {
        "name": name,
        "type": "archive" if is_archive else "skill-md",
        "description": description,
        "url": view.url(f"{routes.SKILLS}/{name}" + (".zip" if is_archive else f"/{SKILL_FILE}")),
        "digest": digest,
    }
