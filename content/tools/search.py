"""The `search` capability. Its docstring is what a model reads."""

from typing import Annotated, Any

from pydantic import Field

from fanlight.capabilities import Capability, Context, capability, inject
from fanlight.capabilities.calls.threads import quick_if

from ..docs import Docs
from ..failures import ResourceNotFound
from ..insights.question_log import QuestionLog
from ..search.caveats import caveats_of
from ..search.embeddings.allowance import Allowance
from ..search.excerpts import excerpt
from ..search.passages import heading_at
from . import names, shapes
from .arguments import (
    Language,
    OptionalText,
    is_quick_search,
    language_tag,
)
from .shapes import page_of, section_of


def search_capability(max_chars: int) -> Capability[..., Any]:
    """Make `search`, whose schema depends on a setting."""

    @capability(name=names.SEARCH, read_only=True, raises=[ResourceNotFound])
    @quick_if(is_quick_search)
    def search(
        query: Annotated[str, Field(max_length=max_chars)],
        limit: Annotated[int, Field(ge=1, le=100)] = 10,
        prefix: OptionalText = None,
        language: Language = None,
        *,
        docs: Docs = inject(),
        questions: QuestionLog = inject(),
        allowance: Allowance = inject(),
        context: Context = inject(),
    ) -> shapes.SearchResult:
        """Search the documentation. Start here to find the page that covers a topic.

        Gives one match for each page, best first, with the passage that matched. To see more, call
        read with the match's `id`, and with `section.anchor` for that section alone. If `weak` is
        true the docs may not cover the topic: try other words before you rely on the matches.

        Args:
            query: Keywords, a question, an error message or an identifier such as `--no-cache`.
                There are no operators, and small typos are corrected. A name finds its definition.
            limit: The most matches to return.
            prefix: Search only under this route, such as `/guides`. Where the docs hold several
                versions, this selects one; otherwise the newest is shown.
            language: Show translations in this language, such as `de`, and not in the query's.
        """
        snapshot = docs.snapshot_for(context.caller)
        results = docs.search(
            snapshot,
            query,
            limit,
            prefix or "",
            language_tag(language),
            by_meaning=allowance.take(context),
        )
        questions.record(names.SEARCH, snapshot, results)
        matches: list[shapes.Match] = []
        for hit in results.hits:
            page, passage = hit.page, hit.passages[0][1]
            matches.append(
                {
                    **page_of(page, context.base_url),
                    "kind": page.kind,
                    "digest": page.digest,
                    "score": round(hit.score, 4),
                    "excerpt": excerpt(results.query, passage),
                    "section": section_of(page, heading_at(page.document, passage.start)),
                }
            )
        notice, lacks_source = caveats_of(results, snapshot.scopes)
        is_weak = results.confidence == "none" or lacks_source
        found: shapes.SearchResult = {"matches": matches, "total": results.total, "weak": is_weak}
        has_parts = prefix or snapshot.scopes.names
        return {**found, "notice": notice} if notice and has_parts else found

    return search
