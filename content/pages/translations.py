"""Recognise copies of one page in several languages."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ..formats import without_suffix
from ..text.languages import ENGLISH
from .page import Page


def translation_groups(pages: Sequence[Page]) -> list[list[Page]]:
    """Group each page with its translations, the original first."""
    sizes = Counter(page.language for page in pages if page.language)

    def precedence(page: Page) -> tuple[bool, bool, int]:
        is_marked = page.neutral_path != without_suffix(page.source_path)
        return is_marked, page.language != ENGLISH, -sizes[page.language]

    groups: dict[str, list[Page]] = defaultdict(list)
    for page in pages if len(sizes) > 1 else ():
        groups[page.neutral_path].append(page)
    translated = (g for g in groups.values() if len({page.language for page in g}) > 1)
    return [sorted(group, key=precedence) for group in translated]
