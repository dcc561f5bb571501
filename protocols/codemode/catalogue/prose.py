"""A description without its markup, and its first sentence."""

import re

_TAG = re.compile(r"</?(?:p|a|b|i|em|strong|code|br|ul|ol|li|span|div)\b[^<>]*>")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()\s]*\)")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z`])|\n\n")


def plain(text: str) -> str:
    return _LINK.sub(r"\1", _TAG.sub("", text.replace("</p>", "\n\n"))).strip()


def first_sentence(text: str, length: int) -> str:
    return cut(_SENTENCE_END.split(plain(text[:1000]))[0], length)


def cut(text: str, length: int) -> str:
    """Shorten text to one line of at most this length, cut at a space if there is one."""
    text = " ".join(text.split())
    if len(text) <= length:
        return text
    start = text[: max(length - 2, 0)]
    return start and f"{start.rpartition(' ')[0] or start[:-1]}..."
