"""The fixed commands. Each imports what it needs once its flags have been read."""

import asyncio
import json
import sys
from contextlib import redirect_stdout

from fanlight.capabilities import DefinitionError
from fanlight.content.options import ContentError

from ..errors import SetupError
from ..logs import configure_logs
from ..sources import load_settings
from .flags import ALL, HTTP_ONLY, Parser, command_first


def run(words: list[str]) -> int:
    fixed = {command.__name__: command for command in (serve, mcp, check, interest)}
    words = command_first(words)
    try:
        if words[0] in fixed:
            return fixed[words[0]](words[1:])
        from .calling import call

        return call(words)
    except (DefinitionError, ContentError) as error:
        raise SetupError(str(error)) from None


def serve(words: list[str]) -> int:
    parser = Parser("serve", "Serve REST, MCP, A2A and the site over HTTP.", ALL).takes_docs()
    flags = vars(parser.parse_args(words))
    from .server import run_server

    return run_server(flags)


def mcp(words: list[str]) -> int:
    settings = [name for name in ALL if name not in HTTP_ONLY]
    parser = Parser("mcp", "Serve MCP over standard input and output.", settings).takes_docs()
    flags = vars(parser.parse_args(words))
    from fanlight.protocols.mcp.stdio import serve_stdio

    from .loading import load_gateway, require_source, without_http

    gateway = load_gateway(flags)
    require_source(gateway, "fanlight mcp ./docs")
    configure_logs(gateway.settings, quiet=True)

    async def main() -> None:
        async with without_http(gateway, one_shot=False) as runtime:
            await serve_stdio(runtime.dispatcher, runtime.identity, runtime.library)

    # The protocol has the file descriptor; whatever a service prints must not reach it.
    with redirect_stdout(sys.stderr):
        asyncio.run(main())
    return 0


def check(words: list[str]) -> int:
    description = "Report broken links, orphans and unreadable files. Faults give exit status 1."
    parser = Parser("check", description, ("docs", "exclude", "max_file_bytes")).takes_docs()
    parser.add_argument("--json", action="store_true", help="Print the report as JSON.")
    flags = vars(parser.parse_args(words))
    as_json = flags.pop("json", False)
    settings = load_settings(flags)
    if settings.docs is None:
        parser.error("name the folder to check")
    from fanlight.content.check import check_folder

    from ..builtins import content_options

    report = check_folder(content_options(settings, one_shot=True))
    print(json.dumps(report.as_json(), indent=2) if as_json else report.as_text())
    return 1 if report.faulty else 0


def interest(words: list[str]) -> int:
    from ..interest import command

    return command.run(words)
