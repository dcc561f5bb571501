"""The prose that tells an agent how to use the gateway: `llms.txt`, `auth.md` and the skills."""

import hashlib
import json
from typing import Any, NamedTuple
from urllib.parse import quote

from fanlight.capabilities.contracts import AnyCapability
from fanlight.content.pages import Page

from . import routes
from .cards import ENTRANCES
from .examples import Examples
from .forms import parameters
from .indexes import guide_index
from .navigation import Tree
from .templating import render
from .text import caption, one_line, slug
from .view import View

# The guide names this many; the protocols' own listings have the rest.
_MOST_CAPABILITIES = 40


class Skill(NamedTuple):
    description: str
    source: bytes
    page: Page | None = None


def guide(view: View, tree: Tree) -> str:
    index = guide_index(view, tree)
    return render("llms.txt", view, usage=_usage(view), index=index, entrances=ENTRANCES)


def auth(view: View) -> str:
    return render("auth.md", view)


def playground(view: View) -> str:
    return render("playground.md", view, examples=Examples(view))


def skills(view: View) -> dict[str, Skill]:
    """The gateway's own skill, then the folder's. One in the folder may take its name."""
    identity = view.identity
    name = slug(identity.name)
    about = one_line(identity.description, 600).rstrip(".")
    description = f"{about}. " * bool(about) + (
        f"Use this to {'search, read and ' if view.snapshot else ''}call "
        f"{one_line(identity.name)} over MCP, A2A or REST."
    )
    source = render(
        "skill.md", view, name=name, description=json.dumps(description), usage=_usage(view)
    )
    found = {name: Skill(description, source.encode())}
    for prompt in view.snapshot.prompts if view.snapshot else ():
        if prompt.kind == "skill":
            summary = one_line(prompt.description or prompt.page.title, 1024)
            found[prompt.name] = Skill(summary, prompt.source.encode(), prompt.page)
    return found


def skill_index(view: View) -> dict[str, Any]:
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
            for name, skill in skills(view).items()
        ],
    }


def _usage(view: View) -> str:
    listed = view.capabilities[:_MOST_CAPABILITIES]
    signatures = {capability: _signature(capability) for capability in listed}
    return render("usage.md", view, examples=Examples(view), signatures=signatures).strip()


def _signature(capability: AnyCapability) -> str:
    return f"{capability.name}({caption(', '.join(parameters(capability)), 120)})"
