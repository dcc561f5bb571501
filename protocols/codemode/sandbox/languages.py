"""Notice a program that was sent as the wrong language, as when `language` is forgotten."""

import re

from ..fences import unfenced
from ..wire import Language, Program

# Each language's marks, which a working program in the other would hardly hold.
_MARKS: dict[Language, re.Pattern[str]] = {
    "python": re.compile(
        r"^(?:(?:async )?def \w+\(|from [\w.]+ import |import \w+$|print\()"
        r"|\bawait tools(?:\.\w++){1,2}\(\w++=[^=>]",
        re.MULTILINE,
    ),
    "javascript": re.compile(
        r"^(?:(?:const|let) [\w{\[]|(?:async )?function\b|console\.log\()", re.MULTILINE
    ),
}


def language_advice(program: Program) -> str:
    """Return a sentence of advice if a failed program looks to be in the other language."""
    code, labelled = unfenced(program["code"])
    found = [language for language, marks in _MARKS.items() if marks.search(code)]
    if labelled or len(found) != 1 or found[0] == program["language"]:
        return ""
    return f'If this is meant as {found[0]}, send it with `language: "{found[0]}"`.'
