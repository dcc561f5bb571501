"""Completion of page routes, in the resource template and in a prompt's arguments."""

from mcp.types import CompleteRequestParams, PromptReference

from fanlight.capabilities import InvalidInput
from fanlight.content.docs import Docs
from fanlight.content.store.snapshot import Snapshot

from ..requests import Request, Result
from .resources import Resources

_MOST_VALUES = 100


class Completion:
    """Suggests page routes for what a user has typed."""

    def __init__(self, docs: Docs, resources: Resources) -> None:
        self._docs = docs
        self._resources = resources

    async def on_complete(self, request: Request, params: CompleteRequestParams) -> Result:
        snapshot = await self._docs.seen_by(request.lifespan_context.caller)
        return completed(self._values(snapshot, params))

    def _values(self, snapshot: Snapshot, params: CompleteRequestParams) -> list[str]:
        scheme, typed = self._resources.scheme, params.argument.value
        if isinstance(params.ref, PromptReference):
            snapshot.prompts.find(params.ref.name)  # Raises for an unknown prompt.
            # An argument is free text, until it starts to name a resource.
            routes = (
                self._routes(snapshot, typed.removeprefix(scheme))
                if typed.startswith(scheme)
                else []
            )
            return [self._resources.uri(route) for route in routes]
        if not params.ref.uri.startswith(scheme):
            raise InvalidInput.of([("ref.uri", f"The only template is {scheme}{{+path}}")])
        return [route[1:] for route in self._routes(snapshot, typed) if route != "/"]

    def _routes(self, snapshot: Snapshot, typed: str) -> list[str]:
        """Return the routes that start with the text, and then the others that hold it."""
        wanted = typed.lstrip("/").casefold()
        routes = snapshot.routes
        found = [route for route in routes if wanted in route.casefold()]
        return sorted(found, key=lambda route: not route[1:].casefold().startswith(wanted))


def completed(values: list[str]) -> Result:
    completion = {
        "values": values[:_MOST_VALUES],
        "total": len(values),
        "hasMore": len(values) > _MOST_VALUES,
    }
    return {"resultType": "complete", "completion": completion}
