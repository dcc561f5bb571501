"""`fanlight index`."""

from typing import Any

from fanlight.capabilities.features.commands import CommandLine

from ..formats.markdown.plain import counted
from ..progress import print_stages
from ..settings import index_location
from .building import build_index

_SETTINGS = (
    *("docs", "sources", "deps", "package_docs", "project", "formats", "site_url", "exclude"),
    *("drafts", "max_file_bytes", "max_site_pages", "name", "cache_dir"),
    *("semantic", "semantic_model", "semantic_url", "index_ca_file"),
)


def index(command: CommandLine) -> int:
    about = "A folder, or opensearch+http(s)://HOST:PORT/NAME."
    own: dict[str, Any] = {"--to": {"required": True, "metavar": "LOCATION", "help": about}}
    flags = command.parse("Build all that serving needs, for --index to serve.", _SETTINGS, own)
    try:
        location = index_location(flags.pop("to"))
    except ValueError as error:
        command.fail(f"--to: {error}")
    settings, _ = command.settings(flags)
    if not (settings.docs or settings.sources or settings.deps):
        command.fail("name the docs to index: DOCS, --source or --deps")
    print_stages()
    built = build_index(settings, location)
    pages = counted(built.pages, "page")
    print(f"Built {pages} in {built.label}, and indexed {built.indexed:,} anew.")
    return 0
