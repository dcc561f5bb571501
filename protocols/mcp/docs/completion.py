"""Completion of page routes, in the resource template and in a prompt's arguments."""

from fanlight.capabilities import InvalidInput
from fanlight.content.store.snapshot import Snapshot

from ..providers import Typed
from .resources import Resources


def suggestions(snapshot: Snapshot, resources: Resources, typed: Typed) -> list[str]:
    scheme, text = resources.scheme, typed.text
    if typed.kind == "prompt":
        snapshot.prompts.find(typed.owner)  # Raises for an unknown prompt.
        # An argument is free text, until it starts to name a resource.
        routes = _routes(snapshot, text.removeprefix(scheme)) if text.startswith(scheme) else []
        return list(map(resources.uri, routes))
    if not typed.owner.startswith(scheme):
        raise InvalidInput.of([("ref.uri", f"The docs' only template is {scheme}{{+path}}")])
    return [route[1:] for route in _routes(snapshot, text) if route != "/"]


def _routes(snapshot: Snapshot, text: str) -> list[str]:
    """Return the routes that start with the text, and then the others that hold it."""
    wanted = text.lstrip("/").casefold()
    found = [route for route in snapshot.routes if wanted in route.casefold()]
    return sorted(found, key=lambda route: not route[1:].casefold().startswith(wanted))
