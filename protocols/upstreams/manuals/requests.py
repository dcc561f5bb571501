"""An HTTP template and its arguments as a request, and the reply as an answer."""

import base64
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote, urlencode

import httpx2

from fanlight.capabilities import InvalidInput
from fanlight.capabilities.schemas import encode_json
from fanlight.content.sources.decoding import exact_text

from ..config.templates import HttpTemplate
from ..tools import ToolResult, as_data, as_text
from ..web import HttpReply

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_HEADER_VALUE = re.compile(r"[ -~]*")
_DOT_SEGMENT = re.compile(r"(^|[/\\])\.\.?($|[/\\])")


def build_request(
    client: httpx2.AsyncClient, template: HttpTemplate, arguments: Mapping[str, Any]
) -> httpx2.Request:
    """Arguments go, as in UTCP, to the path, named headers and the body, or else to the query."""
    rest = dict(arguments)
    address = _address(template.url, rest)
    headers = _headers(template, rest)
    body = _body(template, rest.pop(template.body_field, None), headers)
    try:
        url = httpx2.URL(address)
        pairs = [pair for name in rest for pair in _query(name, rest[name], template.query_styles)]
        # What the template's own query fixes, no argument can change.
        if added := urlencode([pair for pair in pairs if pair[0] not in url.params]):
            url = url.copy_with(query=b"&".join(filter(None, (url.query, added.encode()))))
    except httpx2.InvalidURL:
        raise InvalidInput.of([("", "The arguments do not fit in a URL")]) from None
    return client.build_request(template.http_method, url, headers=headers, **body)


def result_of(reply: HttpReply, template: HttpTemplate) -> ToolResult:
    kind = reply.media_type
    if not reply.body:
        return ToolResult(None)
    if kind == "text/event-stream":
        stream = httpx2.Response(200, headers={"content-type": kind}, content=reply.body + b"\n\n")
        stream.request = reply.response.request
        events = httpx2.EventSource(stream, max_event_size=None)
        wanted = (e for e in events if e.data and template.event_type in (None, e.event))
        return ToolResult([as_data(event.data) for event in wanted])
    if kind.endswith(("ndjson", "jsonl")):
        lines = filter(str.strip, reply.text.split("\n"))
        return ToolResult([as_data(line, scalars=True) for line in lines])
    if kind.endswith("json"):
        return ToolResult(as_data(reply.text, scalars=True))
    if kind.startswith("text/") or exact_text(reply.body) is not None:
        return ToolResult(reply.text)
    file = {"mimeType": kind, "data": base64.b64encode(reply.body).decode()}
    media = kind.partition("/")[0]
    return ToolResult(file, [{"type": media, **file}] if media in ("image", "audio") else None)


def _address(url: str, rest: dict[str, Any]) -> str:
    values = {}
    for name in dict.fromkeys(PLACEHOLDER.findall(url)):
        value = rest.pop(name, None)
        if value is None:
            raise InvalidInput.of([(name, "Field required")])
        text = ",".join(map(as_text, value)) if isinstance(value, list) else as_text(value)
        # Each of these would lead to another of the upstream's routes, with our credentials.
        if f"{{{name}}}" in url.partition("?")[0] and (not text or _DOT_SEGMENT.search(text)):
            raise InvalidInput.of([(name, "A part of a path cannot be empty, `.` or `..`")])
        values[name] = quote(text, safe=",")
    return PLACEHOLDER.sub(lambda found: values[found[1]], url)


def _headers(template: HttpTemplate, rest: dict[str, Any]) -> httpx2.Headers:
    headers = httpx2.Headers(template.headers, encoding="utf-8")
    for name in template.header_fields:
        if (value := rest.pop(name, None)) is not None:
            if not _HEADER_VALUE.fullmatch(text := as_text(value)):
                raise InvalidInput.of([(name, "A header takes one line of printable ASCII")])
            headers[name] = text.strip()
    cookies = [(name, rest.pop(name, None)) for name in template.cookie_fields]
    if pairs := [f"{n}={quote(as_text(v), safe='')}" for n, v in cookies if v is not None]:
        headers["Cookie"] = "; ".join(pairs)
    return headers


def _body(template: HttpTemplate, body: Any, headers: httpx2.Headers) -> dict[str, Any]:
    if body is None:
        return {}
    kind = headers.setdefault("Content-Type", template.content_type)
    if "json" in kind:
        return {"content": encode_json(body)}
    if isinstance(body, dict):
        fields = [pair for name, value in body.items() for pair in _query(name, value, {})]
        if kind.startswith("multipart/"):
            del headers["Content-Type"]  # The library writes it again, with its boundary.
            return {"files": [(name, (None, text)) for name, text in fields]}
        if "urlencoded" in kind:
            return {"content": urlencode(fields)}
    return {"content": as_text(body)}


def _query(name: str, value: Any, styles: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """A style is a list's separator, or for an object `form` or `deepObject`."""
    style = styles.get(name, "")
    if isinstance(value, list) and len(style) == 1:
        yield name, style.join(map(as_text, value))
    elif isinstance(value, list):
        yield from ((name, as_text(item)) for item in value)
    elif isinstance(value, dict) and style:
        for key, item in value.items():
            yield from _query(f"{name}[{key}]" if style == "deepObject" else key, item, {})
    elif value is not None:
        yield name, as_text(value)
