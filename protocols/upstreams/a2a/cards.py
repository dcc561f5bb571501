"""An agent's card as one tool. Any message can reach any skill, so more would only mislead."""

from typing import Any, Literal
from urllib.parse import urljoin, urlsplit

from pydantic import AliasChoices, Field, TypeAdapter

from ..config.documents import Malformed, validate
from ..config.templates import HttpTemplate, Model, Template, web_address
from ..connection import Listing, Tool
from ..http.addresses import check_address
from ..http.requests import Operation
from .wires import Agent

_TEXT = {"type": "string"}
_TASK_ID = (
    "From a reply whose state is `input-required` or `auth-required`. "
    "Alone, it waits for that task and sends nothing."
)
_INPUTS = {
    "properties": {
        "message": _TEXT | {"description": "What to ask or tell the agent."},
        "data": {"type": "object", "description": "Structured input, if the agent takes any."},
        "contextId": _TEXT | {"description": "From an earlier reply, to go on talking."},
        "taskId": _TEXT | {"description": _TASK_ID},
    },
    "additionalProperties": False,
}
_FILE = {"properties": dict.fromkeys(("filename", "mimeType", "url", "data"), _TEXT)}
_OUTPUTS = {
    "type": "object",
    "properties": {
        "state": {"enum": ["completed", "input-required", "auth-required"]},
        "text": _TEXT,
        "data": {"type": "array"},
        "files": {"type": "array", "items": {"type": "object"} | _FILE},
        "contextId": {"type": ["string", "null"]},
        "taskId": {"type": ["string", "null"]},
    },
    "required": ["state", "text", "data", "files", "contextId", "taskId"],
}


class _Interface(Model):
    url: str = ""
    binding: str = Field(
        "JSONRPC",
        validation_alias=AliasChoices("protocolBinding", "transport", "preferredTransport"),
    )
    version: str = Field("0.3", alias="protocolVersion")
    tenant: str = ""

    @property
    def wire(self) -> Literal["rpc", "rest", "legacy"] | None:
        is_legacy, binding = self.version.startswith("0."), self.binding.upper()
        if binding == "JSONRPC":
            return "legacy" if is_legacy else "rpc"
        return "rest" if binding == "HTTP+JSON" and not is_legacy else None


class _Skill(Model):
    name: str = ""
    description: str = ""


class _Card(_Interface):
    """Holds an agent's card. Version 0.3 has its main interface at the top."""

    name: str
    description: str = ""
    skills: tuple[_Skill, ...] = ()
    capabilities: dict[str, Any] = Field(default_factory=dict)
    supported: tuple[_Interface, ...] = Field((), alias="supportedInterfaces")
    additional: tuple[_Interface, ...] = Field((), alias="additionalInterfaces")


_CARD = TypeAdapter(_Card)


def is_card(data: Any) -> bool:
    keys = data.keys() if isinstance(data, dict) else set()
    return "name" in keys and "tools" not in keys and bool(keys & {"supportedInterfaces", "skills"})


def read_card(data: Any, manual: Template, address: str) -> Listing:
    card, listing = validate(_CARD, data), Listing()
    interfaces = (*card.supported, card, *card.additional)
    interface = next((each for each in interfaces if each.url and each.wire), None)
    if interface is None or interface.wire is None:
        raise Malformed("the agent offers neither JSON-RPC nor the HTTP+JSON of A2A 1.0")
    try:
        url = manual.base_url or web_address(urljoin(address, interface.url))
    except ValueError:
        raise Malformed("the card gives no address. Give the manual a `base_url`") from None
    check_address(url, "" if manual.base_url else address)
    auth, headers = manual.auth_tools, {}
    if isinstance(manual, HttpTemplate):
        if manual.base_url or urlsplit(url)[:2] == urlsplit(manual.url)[:2]:
            auth, headers = auth or manual.auth, manual.headers
        elif not auth and (manual.auth or manual.headers):
            reason = "the agent is on another origin than its card, so only `auth_tools` is sent"
            listing.leave_part_out("send", reason)
    post = Operation(method="POST", url=url, headers=headers, auth=(auth,) if auth else ())
    agent = Agent(post, interface.wire, interface.tenant, bool(card.capabilities.get("streaming")))
    skills = (f"- {skill.name}: {skill.description}" for skill in card.skills)
    about = f"Send a message to the agent {card.name}: {card.description}".removesuffix(": ")
    description = "\n\n".join(filter(None, [about, "\n".join(skills)]))
    listing.tools.append(
        Tool(name="send", description=description, inputs=_INPUTS, outputs=_OUTPUTS, target=agent)
    )
    return listing
