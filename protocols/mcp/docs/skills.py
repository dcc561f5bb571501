"""The docs' skills, over MCP's skills extension."""

from urllib.parse import quote, unquote

from mcp.extensions.skills.types import GetSkillRequestParams
from mcp.shared.exceptions import MCPError
from mcp.types import INVALID_PARAMS, PaginatedRequestParams

from fanlight.capabilities import InvalidInput
from fanlight.capabilities.features.identity import Identity
from fanlight.content.docs import Docs
from fanlight.content.pages.skills import Skill
from fanlight.content.sources.listing import SKILL_FILE
from fanlight.content.store.snapshot import Snapshot

from ..requests import Request, Result, cache_hint

_SCHEME = "skill://"
_PAGE = 100


class Skills:
    """Describes each skill with the digests of its files, which clients read as resources."""

    def __init__(self, identity: Identity, docs: Docs) -> None:
        self._identity, self._docs = identity, docs

    async def on_list(self, request: Request, params: PaginatedRequestParams | None) -> Result:
        snapshot = await self._docs.seen_by(request.lifespan_context.caller)
        skills = snapshot.skills if _sees_docs(request) else {}
        cursor = params and params.cursor
        if cursor and not cursor.startswith(_SCHEME):
            raise InvalidInput.of([("cursor", "This is not a nextCursor from skills/list")])
        names = sorted(name for name in skills if _SCHEME + name > (cursor or ""))
        page: Result = {"skills": [_entry(skills[name]) for name in names[:_PAGE]]}
        if len(names) > _PAGE:
            page["nextCursor"] = _SCHEME + names[_PAGE - 1]
        return page | cache_hint(self._identity, request)

    async def on_get(self, request: Request, params: GetSkillRequestParams) -> Result:
        snapshot = await self._docs.seen_by(request.lifespan_context.caller)
        skill, path = skill_file(snapshot, params.uri) or (None, "")
        if skill is None or path != SKILL_FILE or not _sees_docs(request):
            raise MCPError(INVALID_PARAMS, "No skill has this URI. Call skills/list to see them.")
        return {"skill": _entry(skill), **cache_hint(self._identity, request)}


def skill_file(snapshot: Snapshot, uri: str) -> tuple[Skill, str] | None:
    """Return the skill that a URI lies in, and the path within it."""
    name, _, path = uri.removeprefix(_SCHEME).partition("/")
    skill = snapshot.skills.get(name) if uri.startswith(_SCHEME) else None
    return (skill, unquote(path)) if skill else None


def _sees_docs(request: Request) -> bool:
    return request.lifespan_context.caller.sees_public


def _entry(skill: Skill) -> Result:
    root = f"{_SCHEME}{skill.name}/"
    return {
        "uri": root + SKILL_FILE,
        "frontmatter": skill.front_matter,
        "resources": [
            {"uri": root + quote(path), **file._asdict()} for path, file in skill.files.items()
        ],
    }
