"""What a caller's client can be asked and told, in MCP's terms whatever the surface."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, get_args

from ..definition.standard_failures import CannotAsk

Json: TypeAlias = dict[str, Any]
LogLevel: TypeAlias = Literal[
    "debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"
]
LOG_LEVELS: tuple[str, ...] = get_args(LogLevel)
ELICIT, SAMPLE, LIST_ROOTS = "elicitation/create", "sampling/createMessage", "roots/list"


@dataclass(slots=True)
class Peer:
    """The client at the other end of a request."""

    capabilities: Mapping[str, Any] = field(default_factory=dict)
    """Of MCP's client capabilities, those that let it answer something."""
    log_level: str | None = None
    """The least severe that it wants, if it wants any."""
    shows_apps: bool = False
    is_local: bool = False
    """Whether it runs on the gateway's machine, so that its folders are the gateway's."""
    advice: str = "Use one that supports that."

    def require(self, requests: Iterable[Json]) -> None:
        """Raise unless it can answer all of these."""
        if lacking := {name: kind for each in requests for name, kind in self.lacks(each).items()}:
            message = f"This call needs {' and '.join(lacking)} from its caller's client."
            raise CannotAsk(f"{message} {self.advice}", required=lacking)

    def lacks(self, request: Json) -> Json:
        """Return the capabilities that it would need for a request, and has not declared."""
        method, params = request["method"], request.get("params") or {}
        name = {ELICIT: "elicitation", SAMPLE: "sampling", LIST_ROOTS: "roots"}[method]
        declared = self.capabilities.get(name)
        if method == ELICIT:
            mode = params.get("mode", "form")
            # A client that names no mode takes forms.
            modes = () if declared is None else {"form", "url"} & declared.keys() or ["form"]
            return {} if mode in modes else {name: {mode: {}}}
        needed: Json = {"tools": {}} if method == SAMPLE and params.get("tools") else {}
        return {} if declared is not None and needed.keys() <= declared.keys() else {name: needed}


TAKES_FORMS = Peer({"elicitation": {"form": {}, "url": {}}})
"""Every surface but MCP can put a question to a person, and do no more."""
