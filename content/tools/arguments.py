"""The arguments that several of the docs' capabilities take."""

from typing import Annotated
from urllib.parse import unquote

from pydantic import Field

from fanlight.capabilities import Context

from ..docs import Docs
from ..insights.question_log import QuestionLog

Name = Annotated[str, Field(min_length=1, max_length=2000)]
OptionalText = Annotated[str | None, Field(max_length=2000)]
Language = Annotated[str | None, Field(pattern="^[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,4})?$")]
PageCount = Annotated[int, Field(ge=1, le=1000)]


_MOST_PAGES, _MOST_CHARS = 5000, 500


def is_quick(docs: Docs, **arguments: object) -> bool:
    """Return whether a call takes about a millisecond. That depends on its text and the docs."""
    chars = sum(len(value) for value in arguments.values() if isinstance(value, str))
    whole = docs.views.whole
    return chars <= _MOST_CHARS and len(whole.pages) <= _MOST_PAGES and not whole.is_remote


def is_quick_search(docs: Docs, questions: QuestionLog, **arguments: object) -> bool:
    """Return the same for a search, which may also run a model or wait for the log's lock."""
    return not (docs.semantic or questions.is_kept) and is_quick(docs, **arguments)


def language_tag(language: str | None) -> str:
    return (language or "").lower().replace("_", "-")


def local_name(name: str, context: Context) -> str:
    """Turn one of this gateway's own URLs into its route, which needs no guess at a prefix."""
    if not context.base_url or not name.startswith(f"{context.base_url}/"):
        return name
    return unquote(name.removeprefix(context.base_url).partition("#")[0])
