"""Name the sources and their versions, for an agent that has just connected."""

import asyncio
from contextlib import suppress

from fanlight.capabilities import Busy

from ..docs import Docs

_PATIENCE_SECONDS = 1
_MOST_SOURCES, _MOST_VERSIONS = 100, 8


async def sources_sentence(docs: Docs) -> str:
    """Return nothing for one plain folder. Versions within a source are known once it is read."""
    if not (named := [source for source in docs.sources if source.own.name]):
        return ""
    with suppress(Busy, TimeoutError):
        await asyncio.wait_for(docs.wait(), _PATIENCE_SECONDS)
    within = (
        await asyncio.to_thread(lambda: docs.snapshot.versions_by_mount) if docs.is_ready else {}
    )
    versions: dict[str, list[str]] = {}
    for source in named:
        name, _, version = source.own.name.partition("/")
        own = [version] if version else within.get(source.mount) or filter(None, [source.version])
        versions.setdefault(name, []).extend(own)
    listed = [
        f"{name} ({', '.join(own[:_MOST_VERSIONS])})" if own else name
        for name, own in list(versions.items())[:_MOST_SOURCES]
    ]
    more = f" and {len(versions) - len(listed)} more" * (len(versions) > len(listed))
    return (
        f"The sources are: {', '.join(listed)}{more}. To keep to one, name it in the question or "
        f"pass its route as `prefix`, such as /{named[0].own.name}."
    )
