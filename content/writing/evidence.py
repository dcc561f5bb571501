"""The passages that a model has been given, which are all that it may cite or link to."""

import re
import secrets
from collections.abc import Iterable
from typing import Generic, TypeVar

T = TypeVar("T")

URL = re.compile(
    r"(?i)(?:(?<![a-z0-9+.-])[a-z][a-z0-9+.-]{0,30}+://|\bwww\.|\bmailto:)(?:[^\s<>`\]]|\](?!\())*+"
)
_CITATIONS = re.compile(r"(?:\[\d{1,9}\]){1,9}$")
_DESTINATION = re.compile(r"(?<=\]\()/(?![/\\])[^\s()<>]*")


def address_in(match: re.Match[str]) -> str:
    """Return a URL without the punctuation of the sentence around it."""
    url = _CITATIONS.sub("", match[0].rstrip(".,;:")).rstrip(".,;:!?*_'\"")
    unopened = url.count(")") - url.count("(")
    return url.rsplit(")", unopened)[0] if unopened > 0 else url


class Evidence(Generic[T]):
    """Numbers passages from 1. Each has a source, which says where it is from."""

    def __init__(self) -> None:
        self.sources: list[T] = []
        self.addresses: set[str] = set()
        self.tag = f"docs-{secrets.token_hex(6)}"
        """Encloses the passages. No page can guess it, so none can seem to end them."""

    def add(self, passages: Iterable[tuple[T, str, str]]) -> str:
        """Take each one's source, URL and text, and return them as the model is to read them."""
        parts = []
        for source, url, text in passages:
            self.sources.append(source)
            self.addresses.update([url], map(address_in, URL.finditer(text)))
            self.addresses.update(_DESTINATION.findall(text))
            parts.append(f"[{len(self.sources)}] {text}")
        return "\n\n".join([f"<{self.tag}>", *(parts or ["Nothing was found."]), f"</{self.tag}>"])
