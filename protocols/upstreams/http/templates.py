"""A UTCP template as an operation."""

from dataclasses import replace

from ..config.templates import HttpTemplate
from .bodies import Body
from .requests import PLACEHOLDER, Operation, Parameter
from .styles import SEPARATORS, Style

_IN_PATH = Style("simple", explode=False, objects_as_json=True)
_DELIMITED = {separator: name for name, separator in SEPARATORS.items()} | {",": "form"}


def operation_of(template: HttpTemplate) -> Operation:
    """Make an operation whose arguments go to the path, headers, body or query, as in UTCP."""
    parameters = [
        *(Parameter(name, "query", _style(text)) for name, text in template.query_styles.items()),
        *(Parameter(name, "cookie", media_type="text/plain") for name in template.cookie_fields),
        *(Parameter(name, "header", media_type="text/plain") for name in template.header_fields),
        *(Parameter(name, "path", _IN_PATH) for name in PLACEHOLDER.findall(template.url)),
    ]
    operation = Operation(
        method=template.http_method,
        url=template.url,
        headers=template.headers,
        parameters={parameter.name: parameter for parameter in parameters},
        body_argument=template.body_field,
        body=Body(template.content_type),
        auth=(template.auth,) if template.auth else (),
        event_type=template.event_type,
    )
    # UTCP's `sse` templates have no method.
    given = template.model_fields_set & {"body_field", "http_method"}
    is_implied = template.call_template_type == "sse" and given == {"body_field"}
    return replace(operation, posts_body=is_implied)


def _style(text: str) -> Style:
    return Style(_DELIMITED[text], explode=False) if text in _DELIMITED else Style(text)
