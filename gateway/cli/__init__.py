"""The `fanlight` command. This module imports nothing heavy, so that help is instant."""

import os
import sys
from collections.abc import Sequence

from ..errors import SetupError

USAGE = """\
usage: fanlight COMMAND [ARGUMENTS]

Serve Markdown and typed Python functions to every kind of agent.

commands:
  serve [DOCS]     serve REST, MCP, A2A and the site over HTTP
  mcp [DOCS]       serve MCP over standard input and output
  check DOCS       report broken links, orphans and files that could not be read
  interest export  write the confirmed sign-ups as CSV
  CAPABILITY ...   call a capability, such as search, read, ask or execute

Capabilities come from --docs DOCS, --app MODULE:ATTRIBUTE, --upstreams FILE or --url URL.
Add one of those to this command to list them, and --help to any command for its flags.

examples:
  fanlight serve ./docs
  fanlight search "rate limits" --docs ./docs"""


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words in ([], ["-h"], ["--help"]):
        print(USAGE)
        return 0
    if words == ["--version"]:
        from importlib.metadata import version

        print(f"fanlight {version('fanlight')}")
        return 0

    from .commands import run

    try:
        status = run(words)
        sys.stdout.flush()
    except SetupError as error:
        print(f"fanlight: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has what it wanted. Python flushes once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status
