"""Codes such as `:rocket:`, by the names that GitHub gives them."""

import re
from functools import lru_cache

CODE = re.compile(r":(?<![A-Za-z0-9/]:)(?:[a-z][a-z0-9_]{0,50}+|[+-]1|100):(?![A-Za-z0-9`])")


@lru_cache(1024)
def emoji_of(code: str) -> str:
    """An unknown code stays as it is."""
    # Imported late, since its table takes 50 ms to load.
    import emoji

    return emoji.emojize(code, language="alias")


def with_emoji(text: str) -> str:
    return CODE.sub(lambda code: emoji_of(code[0]), text) if ":" in text else text
