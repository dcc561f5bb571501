"""`fanlight <capability>`: work out where the capability lives, and run its command there."""

import asyncio
import os
import sys
from contextlib import aclosing, redirect_stdout
from typing import Any

from fanlight.capabilities import Context, Failure
from fanlight.capabilities.context import OPERATOR
from fanlight.protocols.commands.run import list_commands, run
from fanlight.protocols.commands.targets import Local, Remote, Target

from ..errors import SetupError
from ..logs import configure_logs
from . import USAGE
from .flags import Parser

KEY_VARIABLE = "FANLIGHT_CLIENT_KEY"
_SOURCES = ("docs", "app", "upstreams", "semantic")
# These are settings only where the capability has no parameter of the same name.
_OTHERS = ("name", "public_url", "redis_url", "exclude", "cache_dir", "no_rate_limits")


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


def _take(parser: Parser, words: list[str]) -> tuple[dict[str, Any], list[str]]:
    found, rest = parser.parse_known_args(words)
    return vars(found), rest


class _Hushed(Local):
    """What a handler prints is no part of the command's output."""

    async def call(self, name: str, arguments: object, approval_token: str | None) -> Any:
        with redirect_stdout(sys.stderr):
            return await super().call(name, arguments, approval_token)


async def _call_local(flags: dict[str, Any], words: list[str]) -> int:
    from .loading import has_source, load_gateway, without_http

    gateway = load_gateway(flags)
    name = words[0] if words else None
    for capability in gateway._definition.assemble().capabilities:
        if capability.name == name:
            free = set(_OTHERS) - capability.contract.input.schema["properties"].keys()
            others, words = _take(Parser(name, "", free, add_help=False), words)
            gateway = gateway._overridden(others)
            break
    else:
        if not has_source(gateway):
            raise SetupError(
                f"{name!r} is not a command. If it is a capability, say where from, with "
                "--docs, --app, --upstreams or --url; see `fanlight --help`."
            )
    configure_logs(gateway.settings, quiet=True)
    async with without_http(gateway, one_shot=True) as runtime:
        context = Context(OPERATOR, "cli", gateway.settings.public_url or "")
        return await _run(_Hushed(runtime.dispatcher, context), words)


async def _call_remote(url: str, words: list[str]) -> int:
    import httpx

    from fanlight.protocols.rest.connection import Connection

    try:
        async with aclosing(Connection(url, key=os.environ.get(KEY_VARIABLE))) as connection:
            return await _run(Remote(connection), words)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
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
