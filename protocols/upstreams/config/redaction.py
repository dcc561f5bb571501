"""Take known secrets out of text and JSON data, and leave everything else as it was."""

import base64
import json
import re
from collections.abc import Collection, Iterable
from typing import Any
from urllib.parse import quote, quote_plus

from fanlight.capabilities.schemas import encode_json

from .secrecy import names_secret

MASK = "[redacted]"

_NOTHING = "(?!)"
# As in `password=x`, `"password": "x"`, `the API key is x`, or YAML's `name:` and `value:`.
_LABEL = r"(?<![\w-])(?P<label>(?i:api )?[\w-]{1,64}+)(?:\W{1,24}+(?:is|was|value))?[^\w\n,.;]{1,8}"
_USER_IN_ADDRESS = r"://[^/@:\s]{0,64}:"


class Redactor:
    """Masks a distinctive secret anywhere, and a common one only where it is called a credential.

    Masking `postgres` in `postgres:16` would spoil the result, and also give the password away.
    `labels` are the names under which the common secrets were set.
    """

    def __init__(
        self, distinctive: Collection[str], common: Collection[str], labels: Collection[str]
    ) -> None:
        self._common, self._labels = common, labels
        self._forms = {form for secret in distinctive for form in _escaped_forms(secret)}
        self._forms |= {base64.b64encode(s.encode()).decode() for s in (*distinctive, *common)}
        self._encoded = [encode_json(form)[1:-1] for form in (*self._forms, *common)]
        self._anywhere = re.compile(_any_of(self._forms))
        words = _any_of(common)
        self._words = re.compile(words)
        # It only looks ahead, since a secret such as `password` may be the next one's label.
        self._labelled = re.compile(rf"(?={_LABEL}(?P<secret>{words})(?![\w-]))")
        self._in_address = re.compile(rf"({_USER_IN_ADDRESS})(?:{words})(?=@)")

    def text(self, text: str) -> str:
        if self._forms:
            text = self._anywhere.sub(MASK, text)
        if any(secret in text for secret in self._common):
            found = self._labelled.finditer(text)
            starts = {each.start("secret") for each in found if self._is_label(each["label"])}
            text = self._words.sub(lambda word: MASK if word.start() in starts else word[0], text)
            text = self._in_address.sub(rf"\1{MASK}", text)
        return text

    def data(self, data: Any) -> Any:
        """Return JSON data without secrets. Data that holds none comes back as the same object."""
        encoded = encode_json(data) if self._encoded else b""
        if not any(form in encoded for form in self._encoded):
            return data
        # A result that is nothing but a secret, as text or as MCP content, is an echo of it.
        match data:
            case [{"type": "text", "text": str(text)} as block]:
                return [self._walk(block) | {"text": self._walk(text, is_credential=True)}]
        return self._walk(data, is_credential=isinstance(data, str))

    def _walk(self, data: Any, *, is_credential: bool = False) -> Any:
        if isinstance(data, dict):
            name = data.get("name", data.get("key"))
            is_named = is_credential or (isinstance(name, str) and self._is_label(name))
            return {
                self.text(key): self._walk(
                    value, is_credential=is_named if key == "value" else self._is_label(key)
                )
                for key, value in data.items()
            }
        if isinstance(data, list):
            return [self._walk(item, is_credential=is_credential) for item in data]
        if is_credential and str(data).strip() in self._common:
            return MASK
        if isinstance(data, str):
            return self.text(data)
        return MASK if str(data) in self._forms else data

    def _is_label(self, name: str) -> bool:
        return name.lower() in self._labels or names_secret(name[-64:])


def _escaped_forms(secret: str) -> set[str]:
    escaped = json.dumps(secret)[1:-1]
    in_urls = {quote(secret), quote(secret, safe=""), quote_plus(secret)}
    return {secret, escaped, escaped.replace("/", "\\/"), *in_urls}


def _any_of(forms: Iterable[str]) -> str:
    return "|".join(map(_pattern_of, sorted(forms, key=len, reverse=True))) or _NOTHING


def _pattern_of(form: str) -> str:
    """Return the pattern that finds a secret. A short one, such as `test`, must be a whole word."""
    escaped = re.escape(form)
    return escaped if len(form) >= 8 else rf"(?<![A-Za-z0-9]){escaped}(?![A-Za-z0-9])"
