"""The service behind `searchTools`."""

import asyncio
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from fanlight.capabilities import inject
from fanlight.capabilities.calls.registry import Registry
from fanlight.capabilities.features.declarations import OneShot
from fanlight.capabilities.features.settings import CommonSettings
from fanlight.content.search.embeddings.embedder import Embedder
from fanlight.content.settings import needing_semantic_extra

from .results import FoundTools, results
from .toolbox import Toolbox, toolbox_of

if TYPE_CHECKING:
    from fanlight.content.search.embeddings.phrases import Phrases

_PATIENCE_SECONDS = 1


class ToolSearch:
    """Finds tools by their words, and by their meaning too if it has `phrases`."""

    def __init__(self, phrases: "Phrases | None") -> None:
        self._phrases = phrases

    def search(
        self, toolbox: Toolbox, query: str, language: str, *, limit: int, offset: int
    ) -> FoundTools:
        finder, phrases = toolbox.finder, self._phrases
        likeness = phrases.likeness(query, toolbox.phrases) if phrases and query.strip() else ()
        found = finder.find(query, likeness)
        return results(found, finder.named(query), language, limit=limit, offset=offset)


async def open_tool_search(
    settings: CommonSettings = inject(),
    registry: Registry = inject(),
    one_shot: OneShot = inject(),
    embedder: Embedder = inject(),
) -> AsyncIterator[ToolSearch]:
    if embedder is None:
        yield ToolSearch(None)
        return
    with needing_semantic_extra():
        from fanlight.content.search.embeddings.phrases import Phrases
    phrases = Phrases(embedder, settings.cache_root, None if one_shot else _PATIENCE_SECONDS)
    try:
        if not one_shot:
            phrases.prepare(await asyncio.to_thread(lambda: toolbox_of(list(registry)).phrases))
        yield ToolSearch(phrases)
    finally:
        phrases.close()
