"""Take a program out of the Markdown that a model may have put around it."""

import re

_FENCE = re.compile(r"^[ \t]*(`{3,}|~{3,})[ \t]*[\w+-]*[^`\n]{0,100}$", re.MULTILINE)
_ONE_LINE = re.compile(r"(`+)(?:(?:js|ts|javascript|typescript|py|python) )?([^`\n].*?)\1")
# A fence after any of these is inside the program's own string or comment.
_CODE_BEFORE = re.compile(r'''[=;{]|"""|\'\'\'|/\*|^\s*return\b|\(`''', re.MULTILINE)


def unfenced(text: str) -> str:
    """The code alone. Every line keeps its number, so errors point into what was sent."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if "`" not in text and "~~~" not in text:
        return text
    if inline := _ONE_LINE.fullmatch(text.strip()):
        return text if "${" in inline[2] and len(inline[1]) == 1 else inline[2]
    opening = _FENCE.search(text)
    if opening is None or _CODE_BEFORE.search(text, 0, opening.start()):
        return text
    body = text[opening.end() :]
    closing = re.search(rf"^[ \t]*{opening[1]}+[ \t]*$|{opening[1]}\s*\Z", body, re.MULTILINE)
    return "\n" * text.count("\n", 0, opening.end()) + body[: closing.start() if closing else None]
