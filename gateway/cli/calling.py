"""`fanlight <capability>`: work out where the capability lives, and run its command there."""

import asyncio
import os
import sys
from contextlib import redirect_stdout
from typing import Any

from pydantic.alias_generators import to_snake

from fanlight.capabilities import Context, Failure
from fanlight.capabilities.calls.callers import OPERATOR
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.progress import ProgressCallback
from fanlight.capabilities.errors import SetupError
from fanlight.protocols.commands.run import list_commands, run
from fanlight.protocols.commands.targets import Local, Remote, Target

from ..app import Gateway
from ..observability.logs import configure_logs
from ..settings.model import Settings
from .flags import Parser
from .loading import has_source, load_gateway, without_http
from .usage import USAGE

KEY_VARIABLE = "FANLIGHT_CLIENT_KEY"
_SOURCES = ("docs", "app", "upstreams", "semantic")
# These are settings only where the capability has no parameter of the same name.
_SPARE_SOURCES = {"source": "sources", "index": "index", "deps": "deps"}
_OTHERS = (
    *("name", "public_url", "redis_url", "exclude", "cache_dir", "no_rate_limits"),
    *("project", "formats", "site_url", "semantic_model", "question_log", "audit_log"),
    *("semantic_url", "model", "model_url", "model_tokens_per_day", "model_seconds"),
    *("model_chars", "model_lookups", "package_docs", "index_ca_file", "index_seconds"),
)


def call(words: list[str]) -> int:
    flags, words = _take(Parser("", "", _SOURCES, add_help=False), words)
    if not flags:
        parser = Parser("", "", (), add_help=False)
        parser.add_argument("--url", action="append")
        found, rest = _take(parser, words)
        if found:
            # The last --url is the gateway's; any before it are the capability's own.
            *own, url = found["url"]
            rest[1:1] = [f"--url={value}" for value in own]
            return asyncio.run(_call_remote(url, rest))
    return asyncio.run(_call_local(flags, words))


def names_capability(words: list[str]) -> bool:
    """Return whether the first word is a local capability, or may be a named gateway's."""
    if any(word.partition("=")[0] in ("--url", "--upstreams") for word in words):
        return True
    flags, _ = _take(Parser("", "", _SOURCES, add_help=False), words)
    # The upstreams file may need secrets that whoever reads the audit log does not have.
    others = {"upstreams": None} if "upstreams" in Settings.model_fields else {}
    return _parameters(load_gateway(flags | others), words[0]) is not None


def _take(parser: Parser, words: list[str]) -> tuple[dict[str, Any], list[str]]:
    found, rest = parser.parse_known_args(words)
    return vars(found), rest


class _QuietLocal(Local):
    """Runs commands in this process, and sends what a handler prints to standard error."""

    async def call(
        self, name: str, arguments: object, token: str | None, on_progress: ProgressCallback
    ) -> Any:
        with redirect_stdout(sys.stderr):
            return await super().call(name, arguments, token, on_progress)


async def _call_local(flags: dict[str, Any], words: list[str]) -> int:
    gateway = load_gateway(flags)
    name = words[0] if words else None
    taken = _parameters(gateway, name) or ()
    free = [setting for flag, setting in _SPARE_SOURCES.items() if flag not in taken]
    sources, words = _take(Parser("", "", free, add_help=False), words)
    gateway = gateway.with_settings(sources) if sources else gateway
    name = words[0] if words else None
    added = gateway.definition.plugin_fields
    parameters = _parameters(gateway, name)
    names = set(added) if parameters is None else {*_OTHERS, *added} - parameters
    others, words = _take(Parser(name or "", "", names, plugin_fields=added, add_help=False), words)
    gateway = gateway.with_settings(others) if others else gateway
    if parameters is None and not has_source(gateway):
        raise SetupError(
            f"{name!r} is not a command. If it is a capability, say where from, with "
            "--docs, --index, --app, --upstreams or --url; see `fanlight --help`."
        )
    configure_logs(gateway.settings, quiet=True)
    async with without_http(gateway, one_shot=True) as services:
        context = Context(OPERATOR, "cli", gateway.settings.public_url or "")
        return await _run(_QuietLocal(services[Dispatcher], context), words)


def _parameters(gateway: Gateway, name: str | None) -> set[str] | None:
    """Return a capability's parameters, spelled as settings are, or None if there is none."""
    for capability in gateway.definition.assemble()[0]:
        if capability.name == name:
            return set(map(to_snake, capability.contract.input.schema["properties"]))
    return None


async def _call_remote(url: str, words: list[str]) -> int:
    import httpx2

    from fanlight.protocols.rest.client import NotAGateway, RestClient

    try:
        async with httpx2.AsyncClient(timeout=60) as http:
            return await _run(Remote(RestClient(url, os.environ.get(KEY_VARIABLE), http)), words)
    except (httpx2.HTTPError, httpx2.InvalidURL, NotAGateway) as error:
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise SetupError(f"No gateway answered at {url}: {cause}") from None


async def _run(target: Target, words: list[str]) -> int:
    if words and not words[0].startswith("-"):
        status, text = await run(target, words[0], words[1:])
        print(text, file=sys.stderr if status else sys.stdout)
        return status
    if set(words) - {"-h", "--help"}:
        raise SetupError("Name a command; see `fanlight --help`.")
    try:
        print(f"{USAGE}\n\ncapabilities:\n{await list_commands(target)}")
    except Failure as failure:
        raise SetupError(failure.message) from None
    return 0
