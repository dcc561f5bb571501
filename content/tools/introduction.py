"""Name the sources and their versions, for an agent that has just connected."""

import asyncio
from contextlib import suppress

from fanlight.capabilities import Busy
from fanlight.capabilities.calls.callers import Caller

from ..docs import Docs
from ..store.snapshot import Snapshot, SourceFacts

_PATIENCE_SECONDS = 1
_MOST_SOURCES, _MOST_VERSIONS = 100, 8


async def sources_sentence(docs: Docs, caller: Caller) -> str:
    """Return nothing for one plain folder. Versions within a source are known once it is read."""
    if docs.settings.index:  # Only the index knows its sources.
        with suppress(Busy, TimeoutError):
            await asyncio.wait_for(docs.wait(), _PATIENCE_SECONDS)
    seen = (s for s in docs.sources if not s.scopes or caller.holds(s.scopes))
    if not (named := {source.name for source in seen if source.name}):
        return ""
    snapshot = None
    with suppress(Busy, TimeoutError):
        await asyncio.wait_for(docs.wait_for(caller), _PATIENCE_SECONDS)
        snapshot = docs.snapshot_for(caller)
    facts = await asyncio.to_thread(docs.updater.facts)
    return _sentence([source for source in facts if source.name in named], snapshot)


def _sentence(named: list[SourceFacts], snapshot: Snapshot | None) -> str:
    if not named:  # They have just been removed.
        return ""
    contents = snapshot.overview.contents if snapshot and snapshot.versions.most_copies > 1 else {}
    within = {mount: own.versions for mount, own in contents.items()}
    versions: dict[str, list[str]] = {}
    for source in named:
        name, _, version = source.name.partition("/")
        version = version or source.version or ""
        versions.setdefault(name, []).extend([version] if version else within.get(source.mount, ()))
    listed = [
        f"{name} ({', '.join(own[:_MOST_VERSIONS])})" if own else name
        for name, own in list(versions.items())[:_MOST_SOURCES]
    ]
    more = f" and {len(versions) - len(listed)} more" * (len(versions) > len(listed))
    return (
        f"The sources are: {', '.join(listed)}{more}. To keep to one, name it in the question or "
        f"pass its route as `prefix`, such as /{named[0].name}."
    )
