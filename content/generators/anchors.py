"""The anchors that site generators give headings, where they differ from GitHub's and ours."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, TypeAlias

AnchorRule: TypeAlias = Literal["github", "python-markdown", "docutils", "vitepress"]

_VITEPRESS_BREAK = re.compile(r"""[\s!-/:-@\[-`{-~“”‘’]+""")


def anchors_by(rule: AnchorRule, headings: Iterable[str]) -> Iterator[str]:
    """Yield the anchor of each of a page's headings, or nothing where it cannot be known."""
    earlier: Counter[str] = Counter()
    for words in headings:
        anchor = _slug(rule, unicodedata.normalize("NFKD", words).lower())
        repeats = earlier[anchor]
        earlier[anchor] += 1
        if not (repeats and anchor):
            yield anchor
        elif rule == "docutils":
            yield ""  # It is `id3` or the like, by a count that takes in links and notes too.
        else:
            yield f"{anchor}{'_' if rule == 'python-markdown' else '-'}{repeats}"


def _slug(rule: AnchorRule, words: str) -> str:
    if rule == "vitepress":
        anchor = _VITEPRESS_BREAK.sub("-", re.sub("[\u0300-\u036f]", "", words)).strip("-")
        return "_" * anchor[:1].isdigit() + anchor
    words = words.encode("ascii", "ignore").decode()
    if rule == "docutils":
        return "-".join(re.findall("[a-z0-9]+", words)).lstrip("-0123456789")
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", words).strip())
