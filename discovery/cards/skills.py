"""Agent skills: one for the gateway itself, and those among the docs."""

import hashlib
import json
from posixpath import dirname
from typing import Any, NamedTuple
from urllib.parse import quote

from fanlight.content.formats.markdown.plain import one_line
from fanlight.content.pages.page import Page

from .. import routes
from ..guide.prose import usage
from ..resources import MARKDOWN, Resource, redirect, resource
from ..templating import render
from ..view import SiteView


class _Skill(NamedTuple):
    description: str
    source: bytes
    page: Page | None = None


def _skills(view: SiteView) -> dict[str, _Skill]:
    """The gateway's own skill, then the folder's. One in the folder may take its name."""
    identity = view.identity
    name = identity.slug
    about = one_line(identity.description, 600).rstrip(".")
    description = f"{about}. " * bool(about) + (
        f"Use this to {'search, read and ' if view.snapshot else ''}call "
        f"{one_line(identity.name)} over MCP, A2A or REST."
    )
    source = render(
        "skill.md", view, name=name, description=json.dumps(description), usage=usage(view)
    )
    found = {name: _Skill(description, source.encode())}
    for prompt in view.snapshot.prompts if view.snapshot else ():
        if prompt.kind == "skill":
            summary = one_line(prompt.description or prompt.page.title, 1024)
            found[prompt.name] = _Skill(summary, prompt.source.encode(), prompt.page)
    return found


def skill_index(view: SiteView) -> dict[str, Any]:
    return {
        "$schema": "https://schemas.agentskills.io/discovery/0.2.0/schema.json",
        "skills": [
            {
                "name": name,
                "type": "skill-md",
                "description": skill.description,
                "url": view.url(f"{routes.SKILLS}/{quote(name)}/SKILL.md"),
                "digest": f"sha256:{hashlib.sha256(skill.source).hexdigest()}",
            }
            for name, skill in _skills(view).items()
        ],
    }


def skill_file(view: SiteView) -> Resource | None:
    name, _, file = view.path.removeprefix(f"{routes.SKILLS}/").partition("/")
    skill = _skills(view).get(name)
    if skill and file == "SKILL.md":
        return resource(skill.source, MARKDOWN)
    if skill and skill.page and view.snapshot:
        # A skill names the files beside it by relative paths.
        beside = f"{dirname('/' + skill.page.source_path).rstrip('/')}/{file}"
        if view.snapshot.asset(beside):
            return redirect(view.prefix + quote(beside))
        if found := view.snapshot.by_alias(beside):
            return redirect(view.prefix + found.markdown_path)
    return None
