"""The two kinds of upstreams file, read into one list of entries."""

import os
from collections import ChainMap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import AliasChoices, Field, TypeAdapter

from fanlight.capabilities.errors import SetupError

from .documents import Malformed, at, parse, read_text, validate
from .entries import Config, Entry, Policy
from .postprocessing import Processor
from .secrets import Secrets
from .templates import Auth, Model, Server, Text, read_template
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


class _Choices(Model):
    """Our own key, and the keys by which other MCP clients hide a server or its tools."""

    fanlight: Policy = Policy()
    disabled: bool = False
    enabled: bool = True
    include: tuple[str, ...] | None = Field(None, alias="includeTools")
    exclude: tuple[str, ...] = Field(
        (), validation_alias=AliasChoices("excludeTools", "disabledTools")
    )

    def over(self, outer: Policy) -> Policy:
        """Lay this server's policy over the manual's. Denials, scopes and approvals add up."""
        own = self.fanlight.model_dump(exclude_unset=True)
        if self.include is not None:
            own.setdefault("allow", self.include)
        own["deny"] = (*outer.deny, *self.fanlight.deny, *self.exclude)
        own["approval"] = (*outer.approval, *self.fanlight.approval)
        own["scopes"] = outer.scopes | {
            pattern: (*outer.scopes.get(pattern, ()), *scopes)
            for pattern, scopes in self.fanlight.scopes.items()
        }
        return outer.model_copy(update=own)


class _Manual(_Choices):
    name: str = Field(min_length=1)
    call_template_type: str


class _Servers(Model):
    servers: dict[str, dict[str, Any]] = Field(alias="mcpServers")


class _McpManual(Model):
    config: _Servers


_FILE, _MANUAL, _CHOICES = TypeAdapter(_File), TypeAdapter(_Manual), TypeAdapter(_Choices)
_MCP_MANUAL, _SERVER = TypeAdapter(_McpManual), TypeAdapter(Server)
_AUTH: TypeAdapter[Auth | None] = TypeAdapter(Auth | None)


def load_config(path: Path) -> Config:
    """Read a UTCP configuration or an `mcpServers` file. Nothing is started or fetched."""
    try:
        return _read_config(path.absolute())
    except Malformed as error:
        line = "".join(c if c.isprintable() else " " for c in f"{path}: {error}.")
        raise SetupError(line) from None


def _read_config(path: Path) -> Config:
    data = parse(read_text(path), unique_keys=True)
    file = validate(_FILE, data)
    if file.manual_call_templates is None and file.servers is None:
        raise Malformed("it has neither `manual_call_templates` nor `mcpServers`")
    if "fanlight" in data:
        raise Malformed("fanlight: put this key inside each manual or server that it is for")
    folder = path.parent.parent if path.parent.name in _EDITOR_FOLDERS else path.parent
    reader = _Reader(folder, _scope_of(file, folder))
    entries = (*reader.manuals(file), *reader.servers(file))
    return Config(
        entries=entries,
        secrets=reader.scope.secrets,
        processors=file.post_processing,
        warnings=tuple(reader.warnings),
    )


def _scope_of(file: _File, folder: Path) -> Scope:
    with at("load_variables_from"):
        paths = (
            folder / Path(each.env_file_path).expanduser() for each in file.load_variables_from
        )
        loaded = [read_dotenv(path) for path in paths]
    editor = {"workspaceFolder": str(folder), "userHome": os.path.expanduser("~")}  # noqa: PTH111
    outer = Scope(ChainMap(*loaded, dict(os.environ), editor), Secrets())
    with at("variables"):
        own = outer.fill(file.variables)
    for name, value in ChainMap(own, *loaded).items():
        outer.secrets.consider(name, value)
    return Scope({**outer.values, **own}, outer.secrets)


class _Reader:
    def __init__(self, folder: Path, scope: Scope) -> None:
        self.folder, self.scope = folder, scope
        self.warnings: list[str] = []
        self._names: set[str] = set()

    def manuals(self, file: _File) -> Iterator[Entry]:
        for index, data in enumerate(file.manual_call_templates or ()):
            with at(f"manual_call_templates[{index}]"):
                manual = validate(_MANUAL, data)
            with at(f"manual_call_templates[{index}] ({manual.name})"):
                self._claim(manual.name)
                if manual.enabled and not manual.disabled:
                    yield from self._manual(manual, data)

    def servers(self, file: _File) -> Iterator[Entry]:
        for name, data in (file.servers or {}).items():
            with at(f"mcpServers.{name}"):
                self._claim(name)
                choices = validate(_CHOICES, data)
                if choices.enabled and not choices.disabled:
                    server = self._server(self.scope.fill_plain(data))
                    yield self._entry(name, server, choices.over(Policy()))

    def _claim(self, name: str) -> None:
        if name in self._names:
            raise Malformed("another manual has this name. Rename one")
        self._names.add(name)

    def _manual(self, manual: _Manual, data: dict[str, Any]) -> Iterator[Entry]:
        kind, policy = manual.call_template_type, manual.over(Policy())
        if kind in _UNSUPPORTED_TYPES:
            self.warnings.append(f"{manual.name} is left out: {kind} manuals are not supported.")
        elif kind not in _TYPES:
            raise Malformed(f"call_template_type: this should be one of {', '.join(_TYPES)}")
        elif kind == "mcp":
            yield from self._servers_of(manual.name, data, policy)
        else:
            template = read_template(self.scope.within(manual.name).fill(data))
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
                choices = validate(_CHOICES, own)
                if choices.enabled and not choices.disabled:
                    server = self._server(scope.fill(own) | shared)
                    place = {"server": name, "has_siblings": len(servers) > 1}
                    yield self._entry(manual, server, choices.over(policy), **place)

    def _server(self, data: dict[str, Any]) -> Server:
        server = validate(_SERVER, data)
        if not server.env_file:
            return server
        loaded = read_dotenv(self.folder / server.env_file)
        return server.model_copy(update={"env": loaded | server.env})

    def _entry(self, manual: str, target: Any, policy: Policy, **place: Any) -> Entry:
        self.scope.secrets.collect(target.model_dump())
        scope = self.scope.within(manual)
        return Entry(
            manual=manual, target=target, policy=policy, scope=scope, folder=self.folder, **place
        )
