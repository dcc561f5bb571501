"""An operation and its arguments as a request."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any
from urllib.parse import quote, quote_plus, unquote

import httpx2
from opentelemetry import propagate, trace
from opentelemetry.context import Context

from fanlight.capabilities import InvalidInput

from ..config.templates import Auth
from .bodies import Body, as_invalid_input, serialised
from .styles import PLAIN, Escape, Style

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_HEADER_VALUE = re.compile(r"[ -~\t]*")
_DOT_SEGMENT = re.compile(r"(^|[/\\])\.\.?($|[/\\])")
_ASTRAY = "A part of a path cannot be empty, `.` or `..`"

_escape = partial(quote, safe="")


@dataclass(frozen=True)
class Parameter:
    """Where an argument goes, and how it is written there."""

    name: str
    place: str
    style: Style = PLAIN
    media_type: str = ""
    """With one, the whole value is written in it, and no style applies."""
    allows_reserved: bool = False


@dataclass(frozen=True, kw_only=True)
class Operation:
    """All that it takes to call one route. An argument that it does not name goes in the query."""

    method: str
    url: str = field(repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    """By the names of their arguments."""
    body_argument: str = "body"
    body: Body = field(default_factory=Body)
    upload: Body | None = None
    """For a body that holds a file, where the usual media type cannot carry one."""
    needs_body: bool = False
    """Then null is a value to send."""
    posts_body: bool = False
    """Whether a body turns it into a POST."""
    auth: tuple[Auth, ...] = ()
    event_type: str | None = None

    @property
    def placeholders(self) -> list[str]:
        return PLACEHOLDER.findall(self.url)


def build_request(
    client: httpx2.AsyncClient, operation: Operation, arguments: Mapping[str, Any]
) -> httpx2.Request:
    parts = _Parts(operation)
    for argument, value in arguments.items():
        parameter = operation.parameters.get(argument)
        if value is not None and (parameter or argument != operation.body_argument):
            with as_invalid_input(argument):
                parts.add(parameter or Parameter(argument, "query"), value)
    method, headers, content = operation.method, parts.headers, None
    _add_trace(headers)
    if parts.cookies:
        headers["Cookie"] = "; ".join(map("=".join, parts.cookies))
    value = arguments.get(operation.body_argument)
    if operation.body_argument not in operation.parameters and (
        value is not None or operation.needs_body
    ):
        upload = operation.upload
        body = upload if upload and upload.has_file(value) else operation.body
        body = replace(body, media_type=headers.get("Content-Type", body.media_type))
        headers["Content-Type"], content = body.write(value, operation.body_argument)
        method = "POST" if operation.posts_body else method
    return client.build_request(method, parts.url(), headers=headers, content=content)


class _Parts:
    """A request's arguments, each written out for its place."""

    def __init__(self, operation: Operation) -> None:
        self.headers = httpx2.Headers(operation.headers, encoding="utf-8")
        self.cookies: list[tuple[str, str]] = []
        self._template = operation.url
        self._filled: dict[str, str] = {}
        self._query: list[tuple[str, str]] = []

    def add(self, parameter: Parameter, value: Any) -> None:
        name, style = parameter.name, parameter.style
        if parameter.media_type:
            value = serialised(value, parameter.media_type)
        if parameter.place == "path":
            # Callers write lists such as `1,2` as text too.
            escape: Escape = _escape if isinstance(value, list | dict) else partial(quote, safe=",")
            self._filled[name] = style.text(name, value, escape)
        elif parameter.place == "header":
            if not _HEADER_VALUE.fullmatch(text := style.text(name, value, str)):
                raise ValueError("A header takes one line of printable ASCII")
            self.headers[name] = text.strip()
        elif parameter.place == "cookie":
            pairs = style.pairs(name, value, _escape)
            self.cookies += ((name if key == _escape(name) else key, text) for key, text in pairs)
        else:
            # UTCP's clients write a space as `+`, and OpenAPI asks for `%20`.
            escape = quote_plus if style is PLAIN else _escape
            self._query += style.pairs(
                name, value, _keep_reserved if parameter.allows_reserved else escape
            )

    def url(self) -> httpx2.URL:
        path = self._template.partition("?")[0]
        for name in PLACEHOLDER.findall(self._template):
            if name not in self._filled:
                raise InvalidInput.of([(name, "Field required")])
        for segment in path.split("/"):
            for name in PLACEHOLDER.findall(segment):
                # These would lead to another of the upstream's routes, with our credentials.
                if not self._filled[name] or _DOT_SEGMENT.search(unquote(self._fill(segment))):
                    raise InvalidInput.of([(name, _ASTRAY)])
        try:
            url = httpx2.URL(self._fill(self._template))
            # What the template's own query fixes, no argument can change.
            added = [f"{key}={text}" for key, text in self._query if unquote(key) not in url.params]
            query = "&".join(filter(None, [url.query.decode(), *added]))
            return url.copy_with(query=query.encode()) if added else url
        except httpx2.InvalidURL:
            raise InvalidInput.of([("", "The arguments do not fit in a URL")]) from None

    def _fill(self, template: str) -> str:
        return PLACEHOLDER.sub(lambda found: self._filled[found[1]], template)


def _add_trace(headers: httpx2.Headers) -> None:
    """Name the call's span as the request's parent. With tracing off, it has none of its own."""
    span = trace.get_current_span()
    if span is not trace.INVALID_SPAN and not span.get_span_context().is_remote:
        # A new context leaves out the caller's baggage, which the upstream might trust as ours.
        propagate.inject(headers, trace.set_span_in_context(span, Context()))


def _keep_reserved(text: str) -> str:
    """Percent-encode a query's value, keeping the reserved characters that are harmless there."""
    return re.sub(r"%(?![0-9A-Fa-f]{2})", "%25", quote(text, safe=":/?@!$'()*,;%"))
