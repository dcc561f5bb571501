"""The help of the `fanlight` command."""

from ..builtins import MODULES

_COMMANDS = "".join(f"  {line}\n" for lines in MODULES.values() for line in lines.splitlines())

USAGE = f"""\
usage: fanlight COMMAND [ARGUMENTS]

Serve docs and typed Python functions to every kind of agent.

commands:
  serve [DOCS]     serve REST, MCP, A2A and the site over HTTP
  check DOCS       report broken links, and what is left out of the docs or --upstreams
{_COMMANDS}\
  CAPABILITY ...   call a capability, such as search, read, ask or execute

Capabilities come from --docs DOCS, --deps DIR, --index LOCATION, --app MODULE:ATTRIBUTE,
--upstreams FILE or --url URL.
DOCS is a folder, a file, a git URL, a site, pypi:NAME or npm:NAME; for several, repeat
--source NAME=DOCS.
Add one of those to this command to list them, and --help to any command for its flags.

examples:
  fanlight serve ./docs
  fanlight search "rate limits" --docs ./docs"""
