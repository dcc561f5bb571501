"""How to reach something: UTCP's call templates, and the entries of `mcpServers`."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self, TypeAlias
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    model_validator,
)

from .documents import Malformed, validate


def web_address(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url.strip()
    except ValueError:
        pass  # Its message would quote the address.
    raise ValueError("this should be an http:// or https:// address")


def _flag_as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


Url: TypeAlias = Annotated[str, AfterValidator(web_address)]
Text: TypeAlias = Annotated[str, BeforeValidator(_flag_as_text)]


class Model(BaseModel):
    """Parses a part of the file. Unknown keys are ignored, and null is the same as no key."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, data: Any) -> Any:
        if isinstance(data, dict):
            return {key: value for key, value in data.items() if value is not None}
        return data

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        return iter(())  # Any field may hold a secret.


class ApiKey(Model):
    auth_type: Literal["api_key"]
    api_key: str
    var_name: str = "X-Api-Key"
    location: Literal["header", "query", "cookie"] = "header"


class Basic(Model):
    auth_type: Literal["basic"]
    username: str
    password: str


class OAuth2(Model):
    auth_type: Literal["oauth2"]
    token_url: Url
    client_id: str
    client_secret: str
    scope: str | None = None
    resource: str | None = None
    audience: str | None = None
    may_omit_scope: bool = False
    """The scope is a document's, not the operator's, so the client may not have been given it."""


Auth: TypeAlias = Annotated[ApiKey | Basic | OAuth2, Field(discriminator="auth_type")]


class Template(Model):
    call_template_type: str
    allowed_communication_protocols: tuple[str, ...] = ()
    auth_tools: Auth | None = None
    base_url: Url | None = None

    def check_protocol(self, kind: object) -> None:
        """Refuse a tool of another kind than its manual, which could else run commands unasked."""
        if kind not in (self.allowed_communication_protocols or (self.call_template_type,)):
            raise Malformed(
                f"the manual's `allowed_communication_protocols` does not list {kind!r}"
            )


class HttpTemplate(Template):
    url: Url
    http_method: Annotated[str, AfterValidator(str.upper)] = "GET"
    content_type: str = "application/json"
    auth: Auth | None = None
    headers: dict[str, Text] = Field(default_factory=dict)
    body_field: str = "body"
    header_fields: tuple[str, ...] = ()
    event_type: str | None = None
    # UTCP itself has no words for these two.
    cookie_fields: tuple[str, ...] = ()
    query_styles: dict[str, str] = Field(default_factory=dict)


class Step(Model):
    command: str = Field(min_length=1)
    append_to_final_output: bool | None = None


class CliTemplate(Template):
    commands: tuple[Step, ...] = Field(min_length=1)
    env_vars: dict[str, Text] = Field(default_factory=dict)
    inherit_env_vars: tuple[str, ...] | None = None
    working_dir: str = ""


class TextTemplate(Template):
    content: str


class FileTemplate(Template):
    file_path: str


class Server(Model):
    """One MCP server, under any of the spellings that the common clients use."""

    transport: str = Field("", validation_alias=AliasChoices("type", "transport", "transportType"))
    command: str = ""
    args: tuple[Text, ...] = ()
    env: dict[str, Text] = Field(default_factory=dict)
    env_file: str = Field("", alias="envFile")
    cwd: str = ""
    url: Url | None = Field(None, validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    headers: dict[str, Text] = Field(default_factory=dict)
    auth_token: str = ""
    credentials: Auth | None = None
    resources_as_tools: bool = False

    @model_validator(mode="before")
    @classmethod
    def _split_command(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(words := data.get("command"), list) and words:
            rest = data.get("args") or []
            if isinstance(rest, list):
                return data | {"command": words[0], "args": [*words[1:], *rest]}
        return data

    @model_validator(mode="after")
    def _check(self) -> Self:
        remote = "http" in self.transport.lower() or self.transport == "sse"
        if not remote and self.transport not in ("", "stdio", "local"):
            raise ValueError("`type` should be stdio, http or sse")
        if bool(self.command) == bool(self.url):
            raise ValueError("give either `command` or `url`")
        if self.transport and remote != bool(self.url):
            raise ValueError(f"a server of this `type` needs `{'url' if remote else 'command'}`")
        return self


HTTP_TYPES = ("http", "sse", "streamable_http", "a2a")
_ADAPTERS: dict[str, TypeAdapter[Any]] = {
    **dict.fromkeys(HTTP_TYPES, TypeAdapter(HttpTemplate)),
    "cli": TypeAdapter(CliTemplate),
    "text": TypeAdapter(TextTemplate),
    "file": TypeAdapter(FileTemplate),
}


def read_template(data: dict[str, Any]) -> Template:
    kind = str(data.get("call_template_type"))
    if kind == "text" and data.get("file_path"):
        kind = "file"  # UTCP 1.0 had one type for both.
    if kind not in _ADAPTERS:
        raise Malformed(f"call_template_type: this should be one of {', '.join(_ADAPTERS)}")
    template: Template = validate(_ADAPTERS[kind], data)
    return template
