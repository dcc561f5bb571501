"""The service behind `searchTools`."""

import asyncio
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from fanlight.capabilities import Context, inject
from fanlight.capabilities.calls.registry import Registry
from fanlight.capabilities.features.declarations import OneShot
from fanlight.capabilities.features.settings import CommonSettings
from fanlight.content.search.embeddings.allowance import Allowance
from fanlight.content.search.embeddings.embedder import Embedder
from fanlight.content.settings import needing_extra

from .results import FoundTools, results
from .toolbox import Toolbox, toolbox_of

if TYPE_CHECKING:
    from fanlight.content.search.embeddings.phrases import Phrases

_PATIENCE_SECONDS = 1


class ToolSearch:
    """Finds tools by their words, and by their meaning too if it has `phrases`."""

    def __init__(self, phrases: "Phrases | None", allowance: Allowance) -> None:
        self._phrases, self._allowance = phrases, allowance

    def search(
        self,
        toolbox: Toolbox,
        query: str,
        language: str,
        context: Context,
        *,
        limit: int,
        offset: int,
    ) -> FoundTools:
        finder, phrases = toolbox.finder, self._phrases
        by_meaning = phrases and query.strip() and self._allowance.take(context)
        likeness = phrases.likeness(query, toolbox.phrases) if phrases and by_meaning else ()
        found = finder.find(query, likeness)
        return results(found, finder.named(query), language, limit=limit, offset=offset)


async def open_tool_search(
    settings: CommonSettings = inject(),
    registry: Registry = inject(),
    one_shot: OneShot = inject(),
    embedder: Embedder = inject(),
    allowance: Allowance = inject(),
) -> AsyncIterator[ToolSearch]:
    if embedder is None:
        yield ToolSearch(None, allowance)
        return
    with needing_extra("semantic", "Semantic search"):
        from fanlight.content.search.embeddings.phrases import Phrases
    phrases = Phrases(embedder, settings.cache_root, None if one_shot else _PATIENCE_SECONDS)
    try:
        if not one_shot:
            phrases.prepare(await asyncio.to_thread(lambda: toolbox_of(list(registry)).phrases))
        yield ToolSearch(phrases, allowance)
    finally:
        phrases.close()
