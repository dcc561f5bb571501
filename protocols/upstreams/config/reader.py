"""The two kinds of upstreams file, read into one list of entries."""

import os
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from pydantic import AliasChoices, Field, TypeAdapter

from fanlight.capabilities.errors import SetupError

from .documents import Malformed, at, parse, read_text, validate
from .entries import Config, Entry
from .placeholders import names_caller
from .policy import Policy
from .postprocessing import Processor
from .secrets import Secrets
from .templates import Auth, Model, Server, Template, Text, read_template
from .variables import Scope, read_dotenv

_TYPES = ("http", "sse", "streamable_http", "cli", "text", "file", "mcp", "a2a")
# Real UTCP types, so not a typing mistake: the rest of such a file is still served.
_UNSUPPORTED_TYPES = ("graphql", "gql", "grpc", "websocket", "webrtc", "tcp", "udp")
# An editor runs its servers in the project, one level above its own folder.
_EDITOR_FOLDERS = (".vscode", ".cursor")


class _Loader(Model):
    variable_loader_type: Literal["dotenv"]
    env_file_path: str


class _File(Model):
    variables: dict[str, Text] = Field(default_factory=dict)
    load_variables_from: tuple[_Loader, ...] = ()
    post_processing: tuple[Processor, ...] = ()
    manual_call_templates: tuple[dict[str, Any], ...] | None = None
    servers: dict[str, dict[str, Any]] | None = Field(
        None, validation_alias=AliasChoices("mcpServers", "servers")
    )


class _Switch(Model):
    disabled: bool = False
    enabled: bool = True


class _Choices(Model):
    """Our own key, and the keys by which other MCP clients hide a server's tools."""

    fanlight: Policy = Policy()
    include: tuple[str, ...] | None = Field(None, alias="includeTools")
    exclude: tuple[str, ...] = Field(
        (), validation_alias=AliasChoices("excludeTools", "disabledTools")
    )


class _Manual(Model):
    name: str = Field(min_length=1)
    call_template_type: str


class _Servers(Model):
    servers: dict[str, dict[str, Any]] = Field(alias="mcpServers")


class _McpManual(Model):
    config: _Servers


_FILE, _MANUAL, _CHOICES = TypeAdapter(_File), TypeAdapter(_Manual), TypeAdapter(_Choices)
_MCP_MANUAL, _SERVER, _SWITCH = TypeAdapter(_McpManual), TypeAdapter(Server), TypeAdapter(_Switch)
_AUTH: TypeAdapter[Auth | None] = TypeAdapter(Auth | None)


def load_config(path: Path, secrets: Secrets | None = None) -> Config:
    """Read a UTCP configuration or an `mcpServers` file. Nothing is started or fetched."""
    home = path.absolute().parent
    folder = home.parent if home.name in _EDITOR_FOLDERS else home
    with _as_setup_error(str(path)):
        return _read(parse(read_text(path), unique_keys=True), folder, secrets or Secrets())


def config_of(name: str, entry: Mapping[str, Any], secrets: Secrets) -> Config:
    """Read one server, or one UTCP manual, as if it stood in a file in the working folder."""
    data: dict[str, Any] = {"mcpServers": {name: entry}}
    if "call_template_type" in entry:
        data = {"manual_call_templates": [{**entry, "name": name}]}
    with _as_setup_error("add_upstream"):
        return _read(data, Path.cwd(), secrets)


@contextmanager
def _as_setup_error(origin: str) -> Iterator[None]:
    try:
        yield
    except Malformed as error:
        line = "".join(c if c.isprintable() else " " for c in f"{origin}: {error}.")
        raise SetupError(line) from None


def _read(data: Any, folder: Path, secrets: Secrets) -> Config:
    file = validate(_FILE, data)
    if file.manual_call_templates is None and file.servers is None:
        raise Malformed("it has neither `manual_call_templates` nor `mcpServers`")
    if "fanlight" in data:
        raise Malformed("fanlight: put this key inside each manual or server that it is for")
    reader = _Reader(folder, _scope_of(file, folder, secrets), file.post_processing)
    entries = (*reader.manuals(file), *reader.servers(file))
    return Config(entries=entries, warnings=tuple(reader.warnings))


def _scope_of(file: _File, folder: Path, secrets: Secrets) -> Scope:
    with at("load_variables_from"):
        paths = (
            folder / Path(each.env_file_path).expanduser() for each in file.load_variables_from
        )
        loaded = [read_dotenv(path) for path in paths]
    editor = {"workspaceFolder": str(folder), "userHome": os.path.expanduser("~")}  # noqa: PTH111
    outer = Scope(ChainMap(*loaded, dict(os.environ), editor), secrets)
    with at("variables"):
        own = outer.fill(file.variables)
    for name, value in ChainMap(own, *loaded).items():
        outer.secrets.consider(name, value)
    return Scope({**outer.values, **own}, outer.secrets)


class _Reader:
    def __init__(self, folder: Path, scope: Scope, processors: tuple[Processor, ...]) -> None:
        self.folder, self.scope, self.processors = folder, scope, processors
        self.warnings: list[str] = []
        self._names: set[str] = set()

    def manuals(self, file: _File) -> Iterator[Entry]:
        for index, data in enumerate(file.manual_call_templates or ()):
            with at(f"manual_call_templates[{index}]"):
                manual = validate(_MANUAL, data)
            with at(f"manual_call_templates[{index}] ({manual.name})"):
                self._claim(manual.name)
                if _is_on(data):
                    yield from self._manual(manual, data)

    def servers(self, file: _File) -> Iterator[Entry]:
        for name, data in (file.servers or {}).items():
            with at(f"mcpServers.{name}"):
                self._claim(name)
                if _is_on(data):
                    rest, policy = _split(data, self.scope.fill_plain)
                    yield self._entry(name, self._server(self.scope.fill_plain(rest)), policy)

    def _claim(self, name: str) -> None:
        if name in self._names:
            raise Malformed("another manual has this name. Rename one")
        self._names.add(name)

    def _manual(self, manual: _Manual, data: dict[str, Any]) -> Iterator[Entry]:
        kind, scope = manual.call_template_type, self.scope.within(manual.name)
        data, policy = _split(data, scope.fill)
        if kind in _UNSUPPORTED_TYPES:
            self.warnings.append(f"{manual.name} is left out: {kind} manuals are not supported.")
        elif kind not in _TYPES:
            raise Malformed(f"call_template_type: this should be one of {', '.join(_TYPES)}")
        elif kind == "mcp":
            yield from self._servers_of(manual.name, data, policy)
        else:
            template = read_template(scope.fill(data))
            yield self._entry(manual.name, template, policy)

    def _servers_of(self, manual: str, data: dict[str, Any], policy: Policy) -> Iterator[Entry]:
        scope = self.scope.within(manual)
        servers = validate(_MCP_MANUAL, data).config.servers
        with at("auth"):
            shared = {
                "credentials": validate(_AUTH, scope.fill(data.get("auth"))),
                "resources_as_tools": data.get("register_resources_as_tools"),
            }
        for name, own in servers.items():
            with at(f"config.mcpServers.{name}"):
                if _is_on(own):
                    rest, options = _split(own, scope.fill)
                    server = self._server(scope.fill(rest) | shared)
                    place = {"server": name, "has_siblings": len(servers) > 1}
                    yield self._entry(manual, server, options.over(policy), **place)

    def _server(self, data: dict[str, Any]) -> Server:
        server = validate(_SERVER, data)
        if not server.env_file:
            return server
        loaded = read_dotenv(self.folder / server.env_file)
        return server.model_copy(update={"env": loaded | server.env})

    def _entry(self, manual: str, target: Template | Server, policy: Policy, **place: Any) -> Entry:
        if isinstance(target, Server):
            own = {name: text for name, text in target.headers.items() if names_caller(text)}
            common = {name: text for name, text in target.headers.items() if name not in own}
            target = target.model_copy(update={"headers": common})
            policy = policy.model_copy(update={"headers": own | policy.headers})
        headers = {name: text for name, text in policy.headers.items() if not names_caller(text)}
        own_secrets = {"headers": headers, "client_secret": policy.oauth.client_secret or ""}
        self.scope.secrets.collect([target.model_dump(), own_secrets])
        scope = self.scope.within(manual)
        entry = Entry(
            manual=manual,
            target=target,
            policy=policy,
            scope=scope,
            folder=self.folder,
            processors=self.processors,
            **place,
        )
        _check_identity(entry)
        return entry


def _is_on(data: dict[str, Any]) -> bool:
    switch = validate(_SWITCH, data)
    return switch.enabled and not switch.disabled


def _split(data: dict[str, Any], fill: Callable[[Any], Any]) -> tuple[dict[str, Any], Policy]:
    """Return an entry without our key, and its options. Only credentials take variables."""
    rest = {name: value for name, value in data.items() if name != "fanlight"}
    if isinstance(own := data.get("fanlight"), dict):
        with at("fanlight"):
            own = own | fill({name: own[name] for name in ("headers", "oauth") if name in own})
    choices = validate(_CHOICES, rest | {"fanlight": own})
    others: dict[str, Any] = {"deny": choices.fanlight.deny + choices.exclude}
    if choices.include is not None and "allow" not in choices.fanlight.model_fields_set:
        others["allow"] = choices.include
    if choices.fanlight.approvers and not choices.fanlight.approval:
        others["approval"] = ("*",)
    return rest, choices.fanlight.model_copy(update=others)


def _check_identity(entry: Entry) -> None:
    """Refuse options with which an upstream would, in silence, not learn who is calling."""
    target, policy = entry.target, entry.policy
    is_command = isinstance(target, Server) and bool(target.command)
    if names_caller(target.model_dump(exclude={"args", "env"} if is_command else None)):
        raise Malformed(
            "${caller.id} and ${caller.email} work only in `fanlight.headers`, and in a server's "
            "`headers`, `args` and `env`"
        )
    if is_command and (policy.headers or policy.sign_in):
        raise Malformed("a server on stdio takes no `headers` and no `signIn`. Use `env` or `args`")
    if entry.has_own_processes and policy.isolation == "shared":
        raise Malformed('a command that names its caller cannot have "isolation": "shared"')
    if policy.oauth.model_fields_set and not policy.sign_in:
        raise Malformed('fanlight.oauth: add "signIn": "connect" or "exchange"')
    if policy.sign_in and not (entry.address or policy.oauth.resource):
        raise Malformed("`signIn` needs the API's address, as `base_url`")
