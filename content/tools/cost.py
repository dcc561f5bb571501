"""Tell the calls that take about a millisecond from those that may take much longer."""

from ..library.service import Library

_MOST_PAGES, _MOST_CHARS = 5000, 500


def is_quick_lookup(library: Library, **arguments: object) -> bool:
    """The time grows with the caller's text, and the first after an edit with the docs."""
    chars = sum(len(value) for value in arguments.values() if isinstance(value, str))
    return chars <= _MOST_CHARS and len(library.snapshot.pages) <= _MOST_PAGES


def is_quick_search(library: Library, **arguments: object) -> bool:
    """Not if it runs a model, or waits for the question log's lock."""
    return not (library.semantic or library.questions) and is_quick_lookup(library, **arguments)
