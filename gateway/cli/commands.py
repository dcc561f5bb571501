"""Find the command that the words name: `serve`, `check`, a feature's, or a capability."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any, NoReturn

from fanlight.capabilities.features.commands import Flags
from fanlight.capabilities.features.manifest import Manifest
from fanlight.capabilities.features.settings import Mark
from fanlight.content.progress import draw_bars

from ..builtins import builtin_features
from ..observability.logs import configure_logs
from ..settings.loading import load_settings
from ..settings.model import Settings, marked
from .calling import call, names_capability
from .check import check
from .flags import ALL, OneFolder, Parser, command_first
from .loading import app_fields, load_gateway, require_source, without_http


def run(words: list[str]) -> int:
    draw_bars()
    name, *rest = words = command_first(words)
    commands = {"serve": _serve, "check": check} | {
        name: command
        for feature in builtin_features()
        for name, command in feature.commands.items()
    }
    for feature in builtin_features():
        if name in feature.spare_commands and not names_capability(words):
            commands |= feature.spare_commands
    return commands[name](_CommandLine(name, rest)) if name in commands else call(words)


def _serve(command: "_CommandLine") -> int:
    flags = command.parse("Serve REST, MCP, A2A and the site over HTTP.", ALL)
    from .server import run_server

    return run_server(flags)


class _CommandLine:
    """The `CommandLine` that a feature's command gets."""

    def __init__(self, name: str, words: list[str]) -> None:
        self._name, self._words = name, words

    def parse(
        self,
        description: str,
        settings: Iterable[str] | None = None,
        own: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> Flags:
        usual = (name for name in ALL if name not in marked(Mark.HTTP_ONLY))
        names = list(usual if settings is None else settings)
        added = app_fields(self._words) if "app" in names else {}
        parser = Parser(self._name, description, [*names, *added], plugin_fields=added)
        if "docs" in names:
            about = "the docs folder, or a git URL"
            parser.add_argument("docs", nargs="?", action=OneFolder, metavar="DOCS", help=about)
            parser.usage = "%(prog)s [DOCS] [options]"
        for argument, options in (own or {}).items():
            parser.add_argument(argument, **options)
        return vars(parser.parse_args(self._words))

    def fail(self, message: str) -> NoReturn:
        Parser(self._name, "", ()).error(message)

    def settings(self, flags: Flags) -> tuple[Settings, Manifest]:
        # The app is not loaded, so an unknown name may be a setting of one of its plugins.
        settings = load_settings(flags, others=None)
        if not settings.app:
            settings = load_settings(flags)
        return settings, Manifest([f for f in builtin_features() if f.is_on(settings)])

    def factories(self, flags: Flags) -> Mapping[Any, Any]:
        return load_gateway(flags).definition.assemble()[1].services

    def open(self, flags: Flags) -> AbstractAsyncContextManager[Mapping[Any, Any]]:
        gateway = load_gateway(flags)
        require_source(gateway, f"fanlight {self._name} ./docs")
        configure_logs(gateway.settings, quiet=True)
        return without_http(gateway, one_shot=False)
