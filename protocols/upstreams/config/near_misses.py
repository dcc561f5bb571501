"""Find the restricting patterns that were probably meant to match a name, and do not."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import translate
from functools import lru_cache

from .names import Naming
from .rules import Rules

# In a shorter word, one other letter often makes another word.
_FEWEST_LETTERS = 5


def near_misses(unused: Iterable[str], naming: Naming, rules: Rules) -> list[str]:
    """Return the unused patterns that nearly match this name, and would restrict it further.

    A pattern nearly matches if it would but for case, separators, a final `*` or one typing slip.
    """
    policy, names = naming.entry.policy, {naming.original, naming.renamed or naming.original}
    return [
        pattern
        for pattern in unused
        if any(_loosened(p).match(_folded(n)) for p in naming.readings(pattern) for n in names)
        and rules.is_served
        and (
            pattern in policy.deny
            or pattern in policy.limit
            or pattern in policy.rename  # A restriction may be written under the new name.
            or (pattern in policy.approval and not rules.needs_approval)
            or not set(policy.scopes.get(pattern, ())) <= set(rules.scopes)
        )
    ]


@lru_cache(maxsize=1024)
def _loosened(pattern: str) -> re.Pattern[str]:
    folded = _folded(pattern)
    letters = sum(map(str.isalnum, folded))
    variants = [f"{folded}*"] if letters else []
    if letters >= _FEWEST_LETTERS:
        variants += _typos(folded)
    return re.compile("|".join(map(translate, variants)) or "(?!)")


def _typos(word: str) -> Iterator[str]:
    """Yield patterns for one letter added, dropped, changed or swapped.

    The first letter stays, because `set_user` is no misspelling of `get_user`.
    """
    for place in range(word.startswith("*") + 1, len(word)):
        before, letter, after = word[:place], word[place], word[place + 1 :]
        yield f"{before}?{letter}{after}"
        if letter.isalnum():
            yield f"{before}{after}"
            yield f"{before}?{after}"
            yield f"{before}{after[:1]}{letter}{after[1:]}"


def _folded(text: str) -> str:
    return re.sub(r"[\s_./-]", "", text.casefold())
