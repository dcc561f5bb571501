"""Completion of page routes, in the resource template and in a prompt's arguments."""

from collections.abc import Callable, Iterable

from fanlight.capabilities import InvalidInput
from fanlight.capabilities.calls.peers import Json
from fanlight.content.store.snapshot import Snapshot

from ..providers import MOST_COMPLETIONS, Typed, completion
from .resources import Resources


def suggestions(snapshot: Snapshot, resources: Resources, typed: Typed) -> Json:
    scheme, text = resources.scheme, typed.text
    if typed.kind == "prompt":
        snapshot.prompts.find(typed.owner)  # Raises for an unknown prompt.
        # An argument is free text, until it starts to name a resource.
        routes = snapshot.routes() if text.startswith(scheme) else ()
        return _completion(routes, text.removeprefix(scheme), resources.uri)
    if not typed.owner.startswith(scheme):
        raise InvalidInput.of([("ref.uri", f"The docs' only template is {scheme}{{+path}}")])
    return _completion((r for r in snapshot.routes() if r != "/"), text, lambda route: route[1:])


def _completion(routes: Iterable[str], text: str, shown: Callable[[str], str]) -> Json:
    """Offer the routes that start with the text, and then the others that hold it."""
    wanted, total = text.lstrip("/").casefold(), 0
    starting, others = list[str](), list[str]()
    for route in routes:
        if wanted in (folded := route.casefold()):
            total += 1
            own = starting if folded.startswith(wanted, 1) else others
            own += [route] * (len(own) < MOST_COMPLETIONS)
    return completion([*map(shown, starting + others)], total)
