"""Recognise copies of one page in several languages."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from copy import copy
from typing import Self

from ..formats import without_suffix
from ..languages import ENGLISH
from ..pages.edits import Swaps
from ..pages.page import Page


class Translations:
    def __init__(self, pages: Sequence[Page]) -> None:
        sizes = Counter(page.language for page in pages if page.language)
        self.languages = [language for language, _ in sizes.most_common()]
        """That of the most pages first."""

        def precedence(page: Page) -> tuple[bool, bool, int]:
            is_marked = page.neutral_path != without_suffix(page.source_path)
            return is_marked, page.language != ENGLISH, -sizes[page.language]

        groups: dict[str, list[Page]] = defaultdict(list)
        for page in pages if len(sizes) > 1 else ():
            groups[page.neutral_path].append(page)
        self._copies: dict[Page, tuple[Page, ...]] = {}
        for group in groups.values():
            if len({page.language for page in group}) > 1:
                self._copies |= dict.fromkeys(group, tuple(sorted(group, key=precedence)))
        self.most_copies = max(map(len, self._copies.values()), default=1)

    def after(self, swaps: Swaps) -> Self:
        translations = copy(self)
        translations._copies = swaps.in_copies(self._copies)
        return translations

    def copies(self, page: Page) -> tuple[Page, ...]:
        """The page in every language, the original first."""
        return self._copies.get(page) or (page,)
