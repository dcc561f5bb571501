"""An HTTP reply as a tool's result."""

import base64
import re
from dataclasses import replace
from typing import Any

import httpx2

from fanlight.content.text.decoding import exact_text

from ..connection import ToolResult, as_data
from .links import links_in
from .transport import HttpReply

# Any other header may hold a session or a token, or tell what the operator's account can do.
_SHOWN_HEADERS = re.compile(
    r"link|etag|date|last-modified|expires|retry-after|allow|range|accept-(ranges|patch|post)"
    r"|content-(type|length|range|disposition|language)|upload-(length|expires)"
    r"|preference-applied|deprecation|sunset|warning|idempoten(t|cy)-replayed"
    r"|(.*-)?location|azure-asyncoperation"
    r"|(.*-)?(request|correlation|operation|job|task|message|entity|version)-?id"
    r"|.*(pag(e|ing|ination)|cursor|continuation|marker|next|prev|more|total|offset|limit).*"
    r"|.*\bcount"
)
_TEXT_TYPES = re.compile(r"text/.*|.*[/+-](xml|yaml|csv|javascript|urlencoded)")


def result_of(reply: HttpReply, event_type: str | None) -> ToolResult:
    is_bare = reply.response.request.method in ("HEAD", "OPTIONS")
    return replace(_body_of(reply, event_type), response=_head_of(reply.response), is_bare=is_bare)


def _head_of(response: httpx2.Response) -> dict[str, Any]:
    headers = {k: v for k, v in response.headers.items() if _SHOWN_HEADERS.fullmatch(k)}
    path = response.url.raw_path.decode().partition("?")[0]
    links = links_in(response.headers.get("link", ""), path)
    return {"status": response.status_code, "headers": headers, "links": links}


def _body_of(reply: HttpReply, event_type: str | None) -> ToolResult:
    kind = reply.media_type
    if not reply.body:
        return ToolResult(None)
    if kind == "text/event-stream":
        stream = httpx2.Response(200, headers={"content-type": kind}, content=reply.body + b"\n\n")
        stream.request = reply.response.request
        events = httpx2.EventSource(stream, max_event_size=None)
        wanted = (e for e in events if e.data and event_type in (None, e.event))
        return ToolResult([as_data(event.data) for event in wanted])
    if kind.endswith(("ndjson", "jsonl")):
        lines = filter(str.strip, reply.text.split("\n"))
        return ToolResult([as_data(line, scalars=True) for line in lines])
    if kind.endswith("json"):
        return ToolResult(as_data(reply.text, scalars=True))
    if _TEXT_TYPES.fullmatch(kind) or exact_text(reply.body) is not None:
        return ToolResult(reply.text)
    file = {"mimeType": kind, "data": base64.b64encode(reply.body).decode()}
    media = kind.partition("/")[0]
    return ToolResult(file, [{"type": media, **file}] if media in ("image", "audio") else None)
