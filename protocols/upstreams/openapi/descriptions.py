"""An operation's description. Its first sentence is all that a listing shows."""

import re

from fanlight.capabilities.schemas import Schema
from fanlight.content.formats.openapi.document import mapping


def description_of(operation: Schema, root: Schema) -> str:
    """Join the summary and the description, unless the summary is only a function's name."""
    summary, description = (_text(operation.get(key)) for key in ("summary", "description"))
    texts = [summary, description]
    # FastAPI and Django Ninja sum up `list_tickets` as "List Tickets".
    if description and summary.istitle() and summary.replace(" ", "").isalnum():
        if _letters(summary) in _letters(_text(operation.get("operationId"))):
            return description
        if _is_fastapi(root):
            texts.reverse()  # Its author may have written it, so it is kept.
    return "\n\n".join(filter(None, dict.fromkeys(texts)))


def _is_fastapi(root: Schema) -> bool:
    return "HTTPValidationError" in mapping(mapping(root.get("components")).get("schemas"))


def _text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()
