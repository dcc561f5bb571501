"""Take a program out of the Markdown that a model may have put around it."""

import re

from .wire import LANGUAGE_NAMES, Language

_OPENING = re.compile(r"^[ \t]*+(`{3,}+|~{3,}+)[ \t]*+(\w*+)[^`\n]{0,100}$", re.MULTILINE)
_ONE_LINE = re.compile(rf"(`{{1,4}}+)(?:({'|'.join(LANGUAGE_NAMES)}) )?(.+)\1")
# A fence after any of these is inside the program's own string or comment.
_CODE_BEFORE = re.compile(r"""[=;{]|"{3}|'{3}|/\*|\(`|^[ \t]*+return\b""", re.MULTILINE)


def unfenced(text: str) -> tuple[str, Language | None]:
    """Return the code and the language on its fence. Each line keeps its number."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if "`" not in text and "~~~" not in text:
        return text, None
    if inline := _ONE_LINE.fullmatch(text.strip()):
        is_template = inline[1] == "`" and ("${" in inline[3] or "`" in inline[3])
        return (text, None) if is_template else (inline[3], LANGUAGE_NAMES.get(inline[2]))
    opening = _OPENING.search(text)
    if opening is None or _is_code(text[: opening.start()]):
        return text, None
    body = text[opening.end() :]
    # The last fence closes it, since the program's strings may hold fences of their own.
    closing = body.rfind(opening[1])
    if closing < 0 and opening[1][0] == "~" and opening[2].lower() not in ("", *LANGUAGE_NAMES):
        return text, None  # Three tildes before a name are operators.
    code = "\n" * text.count("\n", 0, opening.end()) + (body if closing < 0 else body[:closing])
    return code, LANGUAGE_NAMES.get(opening[2].lower())


def _is_code(before: str) -> bool:
    """Return whether the text before a fence is code, so that the fence is inside the program."""
    return bool(_CODE_BEFORE.search(before)) or before.replace("\\`", "").count("`") % 2 == 1
