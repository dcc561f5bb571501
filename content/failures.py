"""The declared failures of the content capabilities."""

from fanlight.capabilities import Failure


class ResourceNotFound(Failure, status=404):
    """No page, section or source has that name. Use one of the suggestions, or call search."""

    suggestions: list[str]


class UnknownPage(Failure, status=404):
    """No page has that name. Use one of the suggestions, or call search."""

    suggestions: list[str]


class UnknownPrompt(Failure, status=404):
    """No prompt or skill has that name. Call listPrompts to see them all."""

    suggestions: list[str]


class AmbiguousPage(Failure, status=409):
    """Several pages have that name. Call again with one of the candidates."""

    candidates: list[str]


class NameTaken(Failure, status=409):
    """Something is served under that name already. Choose another."""


class SourceUnavailable(Failure, status=422):
    """The source cannot be fetched, or gives no page. The message says why."""


class NoPath(Failure, status=422):
    """No chain of links joins the two pages."""
