"""The `ask` capability. Its docstring is what a model reads."""

import asyncio
from collections.abc import Awaitable
from typing import Annotated, Any

from pydantic import Field

from fanlight.capabilities import Capability, Context, contract, inject
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.threads import quick_if

from ..docs import Docs
from ..failures import ResourceNotFound
from ..insights.question_log import Outcome, QuestionLog, held_entries
from ..search.answers import PAGES
from ..search.caveats import caveats_of
from ..search.embeddings.allowance import Allowance
from ..settings import DocsSettings
from ..writing.writer import ModelWriter
from . import names, shapes
from .answering import Answering
from .arguments import Language, OptionalText, is_quick_search, language_tag

_USUAL_CHARS = 8000
_SPARE_SECONDS = 30


def ask_capability(settings: DocsSettings) -> Capability[..., Any]:
    """Make `ask`, whose schema and time limit depend on the settings."""
    longest = settings.max_query_chars
    limit: Any = {"timeout": settings.model_seconds + _SPARE_SECONDS} if settings.model else {}

    @contract(name=names.ASK, read_only=True, raises=[ResourceNotFound], **limit)
    def ask(
        question: Annotated[str, Field(min_length=1, max_length=longest)],
        prefix: OptionalText = None,
        language: Language = None,
        previous: Annotated[str | None, Field(max_length=longest)] = None,
        max_chars: Annotated[int, Field(alias="maxChars", ge=1000, le=32_000)] = _USUAL_CHARS,
        write: bool = True,
    ) -> shapes.Answer:
        """Answer a question from the documentation, with each part cited to its section.

        Use it for a quick answer in one call; use search, grep and read to study a topic. The
        answer is exact quotes, unless `written` says that a model wrote it from them. `found` is
        false when the docs do not cover the question, and `weak` is true when they may not.
        `missing` lists the question's key words that no page holds.

        Args:
            question: One question, in plain words. It may come with its story or pasted output.
            prefix: Answer only from the pages under this route.
            language: Quote translations in this language, such as `de`, and not in the question's.
            previous: The earlier question, if this one follows it up.
            max_chars: The longest answer. Longer quotes are more likely to hold what you need.
            write: False gives quotes, even where a model writes the answers.
        """
        raise NotImplementedError

    return ask.implement(_answer)


def _is_quick(max_chars: int, write: bool, writer: ModelWriter | None, **others: Any) -> bool:
    return max_chars <= _USUAL_CHARS and not (writer and write) and is_quick_search(**others)


@quick_if(_is_quick)
def _answer(
    question: str,
    prefix: str | None = None,
    language: str | None = None,
    previous: str | None = None,
    max_chars: int = _USUAL_CHARS,
    write: bool = True,
    *,
    docs: Docs = inject(),
    questions: QuestionLog = inject(),
    allowance: Allowance = inject(),
    writer: ModelWriter = inject(),
    dispatcher: Dispatcher = inject(),
    context: Context = inject(),
) -> shapes.Answer | Awaitable[shapes.Answer]:
    """Search and quote here. The call path awaits the model's part, on the event loop."""
    scope = prefix or "", language_tag(language), previous or ""
    snapshot = docs.snapshot_for(context.caller)
    results = docs.search(snapshot, question, PAGES, *scope, by_meaning=allowance.take(context))
    answering = Answering(results, caveats_of(results, snapshot.scopes), max_chars, context)

    def logged(answer: shapes.Answer) -> shapes.Answer:
        questions.record(names.ASK, snapshot, results, _outcome_of(answer))
        return answer

    if not (writer and write and results.query.terms):
        return logged(answering.quoted())
    asked = f"Earlier question: {previous}\n\n" * bool(previous) + f"Question: {question}"
    assignment = answering.assignment(
        asked, writer.settings.model_chars, dispatcher, prefix=prefix, language=language
    )

    async def written(quoted: shapes.Answer) -> shapes.Answer:
        with held_entries():  # The model's own searches are nobody's questions.
            answer = await answering.written(writer, assignment, quoted)
        return await asyncio.to_thread(logged, answer)

    return written(answering.quoted())


def _outcome_of(answer: shapes.Answer) -> Outcome:
    if not answer["found"]:
        return "declined"
    return "incomplete" if answer["weak"] else "answered"
