"""The docs as a feature: their capabilities, their health, and their commands."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fanlight.capabilities.features.commands import CommandLine
from fanlight.capabilities.features.declarations import Check, Feature, Health
from fanlight.capabilities.features.plugins import Plugin

from .check import check_docs
from .docs import Docs, open_docs
from .insights.gaps import find_gaps
from .insights.question_log import QuestionLog
from .insights.votes import Votes
from .search.embeddings.allowance import Allowance
from .search.embeddings.embedder import Embedder, open_embedder
from .search.retrievers.base import Retriever
from .search.retrievers.embedded import TantivyRetriever
from .settings import DocsSettings
from .sources.kinds import SourceKinds
from .sources.packages.published import PublishedSource
from .store.views import access_to
from .tools import editing, graph, lists, names
from .tools.ask import ask_capability
from .tools.feedback import feedback_capability
from .tools.grep import grep
from .tools.insights import insights
from .tools.read import read
from .tools.search import search_capability
from .writing.writer import ModelWriter, open_writer


def _plugin(settings: DocsSettings) -> Plugin:
    has_packages = settings.deps or PublishedSource.accepts(settings.docs or "")
    has_parts = settings.sources or settings.editable_sources or settings.index
    return Plugin(
        capabilities=[
            search_capability(settings.max_query_chars),
            read,
            grep,
            *(graph.backlinks, graph.neighbors, graph.mentions, graph.path),
            ask_capability(settings),
            *(lists.list_pages, lists.list_prompts, lists.get_prompt),
            *([lists.list_sources] if has_parts or has_packages else []),
            *(editing.CAPABILITIES if settings.editable_sources else []),
            *([feedback_capability(settings.max_query_chars)] if settings.feedback else []),
            *([insights] if settings.feedback or settings.question_log else []),
        ],
        # An operator's own service takes the place of any of these.
        services={
            SourceKinds: SourceKinds(),
            Retriever: TantivyRetriever,
            Embedder: open_embedder,
            Allowance: Allowance,
            ModelWriter: open_writer,
            QuestionLog: QuestionLog,
            Votes: Votes,
            Docs: open_docs,
            **({editing.SourceEditor: editing.open_editor} if settings.editable_sources else {}),
        },
    )


def _description(settings: DocsSettings) -> str:
    subject = "" if settings.name == "docs" else f" {settings.name}"
    return f"Search, read and ask about the{subject} documentation."


def _health(services: Mapping[Any, Any]) -> Health:
    docs, is_private = services[Docs], services[DocsSettings].private
    if not docs.is_ready:
        stage, is_counted_privately = docs.progress.now, is_private or access_to(docs.sources)
        counts = (
            {"done": stage.done, "total": stage.total}
            if stage.total and not is_counted_privately
            else {}
        )
        progress = {"stage": stage.name, "percent": stage.percent, **counts}
        return Health({"progress": progress}, is_starting=True)
    models = docs.semantic, services[Allowance], services[ModelWriter]
    problems = docs.stale, *(model and model.problem for model in models)
    fields = {} if is_private else {"pages": len(docs.snapshot.pages)}
    return Health(fields, " ".join(filter(None, problems)) or None)


def _index(command: CommandLine) -> int:
    from .index.command import index  # A gateway's start should not wait for it.

    return index(command)


def _gaps(command: CommandLine) -> int:
    own: dict[str, dict[str, Any]] = {
        "file": {"type": Path, "metavar": "FILE", "help": "The file that --question-log named."},
        "--json": {"action": "store_true", "help": "Print the report as JSON."},
    }
    flags = command.parse("Report the questions that the docs did not answer.", (), own)
    report = find_gaps(flags["file"])
    print(json.dumps(report.as_json(), indent=2) if flags.get("json") else report.as_text())
    return 0


FEATURE = Feature(
    settings=DocsSettings,
    is_on=lambda settings: settings.has_docs,
    plugin=_plugin,
    description=_description,
    health=_health,
    check=Check(
        ("docs", "sources", "deps"),
        ("project", "formats", "exclude", "drafts", "max_file_bytes", "cache_dir", "package_docs"),
        lambda settings, manifest: check_docs(settings, manifest.is_reserved),
    ),
    spare_commands={"index": _index, "gaps": _gaps},
    spare_names=[names.GREP, names.INSIGHTS],
)
