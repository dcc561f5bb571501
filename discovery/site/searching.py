"""Search or ask for a reader, through the call path, within the docs that they are reading."""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from fanlight.capabilities import Failure
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.events import CallState, Listener
from fanlight.capabilities.schemas import encode_json
from fanlight.content.insights.question_log import QuestionLog, held_entries
from fanlight.content.search.questions import question_in, read_message
from fanlight.content.tools import names
from fanlight.content.tools.lookups import reference_to
from fanlight.content.tree.editions import Edition

from ..view import SiteView
from .quotes import fragment_html

_ON_THE_PAGE, _IN_THE_DIALOG = 20, 10
_DRAFT_SECONDS = 0.1
_SUBJECT_CHARS = 500


class Scope(NamedTuple):
    """What a search keeps to when it is made from one edition."""

    edition: Edition | None
    address: str = ""
    """The route of one of its pages, which names it in a request. Empty if it keeps to nothing."""
    prefix: str = ""
    name: str = ""
    """Of what lies under the prefix."""
    language: str = ""


def scope_of(view: SiteView, edition: Edition | None) -> Scope:
    """Search shows the newest version and the original language unless it is told otherwise."""
    editions, everything = view.tree.editions, view.tree.root.editions
    first = view.tree.root.first_in(edition)
    if not edition or not first or not first.page:
        return Scope(edition)
    prefix = name = ""
    if any(other.source != edition.source for other in everything):
        prefix, name = first.page.mount and f"/{first.page.mount}", edition.source
    folder = next((step for step in first.trail if step.version), None)
    if folder and editions.standing(edition) != "latest":
        # Where `guide/v1` and `api/v1` both exist, a prefix can keep to only one of them.
        if len({e.series for e in everything if e.version and e.source == edition.source}) > 1:
            name = f"{name} {folder.trail[-2].title}"
        prefix, name = f"{folder.route}/", f"{name} {edition.version_name}".strip()
    language = "" if editions.is_original(edition) else edition.language
    return Scope(edition, first.route if prefix or language else "", prefix, name, language)


@dataclass(frozen=True, slots=True)
class Search:
    """A reader's request, and what came of it."""

    scope: Scope
    query: str = ""
    asks: bool = False
    previous: str = ""
    """The conversation's subject so far."""
    is_typed: bool = False
    """Whether the reader may still be typing it, so that it is not logged."""
    everywhere: bool = False
    """Whether the reader has lifted the scope's prefix."""
    limit: int = _ON_THE_PAGE
    outcome: dict[str, Any] = field(default_factory=dict)
    reply: str = ""
    """What a replaced `ask` or `search` gave, as Markdown, where the page cannot lay it out."""
    draft: str = ""
    """What a model has written so far, as Markdown."""
    failure: Failure | None = None
    widened: bool = False
    """Whether the outcome comes from all the docs, because the scope had nothing."""

    @classmethod
    def read(cls, fields: Mapping[str, str], view: SiteView) -> Self:
        node = view.tree.at("/" + fields.get("in", "").strip("/"))
        edition = view.tree.edition_at(node or view.tree.root)
        return cls(
            query=fields.get("q", "").strip(),
            scope=scope_of(view, edition),
            asks=names.ASK in fields and view.builtin(names.ASK) is not None,
            previous=fields.get("previous", "")[-_SUBJECT_CHARS:],
            is_typed="typing" in fields,
            everywhere="all" in fields,
            limit=_ON_THE_PAGE if fields.get("only", "page") == "page" else _IN_THE_DIALOG,
        )

    async def follow(self, dispatcher: Dispatcher, view: SiteView) -> AsyncGenerator[Self]:
        """Yield copies with a growing `draft`, if a model writes one, and then that of `run`."""
        draft = _Draft()
        running = asyncio.create_task(self.run(dispatcher, view, draft))
        running.add_done_callback(lambda _: draft.changed.set())
        try:
            while await draft.changed.wait() and not running.done():
                draft.changed.clear()
                yield replace(self, draft=draft.text)
                await asyncio.wait([running], timeout=_DRAFT_SECONDS)
            yield running.result()
        finally:
            running.cancel()

    async def run(self, dispatcher: Dispatcher, view: SiteView, *listeners: Listener) -> Self:
        """Return a copy with the outcome. However many calls that takes, one is logged."""
        with held_entries() as entries:
            done = await self._run(dispatcher, view, *listeners)
        if entries and not self.is_typed:
            await asyncio.to_thread(
                view.services[QuestionLog].add, entries[-1 if done.widened else 0]
            )
        return done

    async def _run(self, dispatcher: Dispatcher, view: SiteView, *listeners: Listener) -> Self:
        """Look in the scope, and else in all the docs."""
        capability = view.builtin(names.ASK if self.asks else names.SEARCH)
        if not self.query or capability is None:
            return self

        async def call(prefix: str) -> Any:
            arguments = capability.accepted(
                question=self.query,
                query=self.query,
                previous=self.previous or None,
                limit=self.limit,
                prefix=prefix or None,
                language=self.scope.language or None,
            )
            context = replace(view.context, listeners=(*view.context.listeners, *listeners))
            return await dispatcher.call(capability.name, arguments, context)

        prefix = "" if self.everywhere else self.scope.prefix
        try:
            outcome = await call(prefix)
            if capability.contract.replaces and (self.asks or not _is_search_result(outcome, view)):
                return replace(self, reply=_as_markdown(outcome))
            if prefix and not self._is_good(outcome):
                wider = await call("")
                if self._is_good(wider):
                    return replace(self, outcome=wider, widened=True)
        except Failure as failure:
            return replace(self, failure=failure)
        return replace(self, outcome=outcome)

    @staticmethod
    def is_logged(view: SiteView) -> bool:
        return QuestionLog in view.services and view.services[QuestionLog].is_kept

    @property
    def subject(self) -> str:
        """Return what the next question may follow up."""
        return question_in(read_message(self.query, self.previous))[-_SUBJECT_CHARS:]

    @property
    def has_answer(self) -> bool:
        return self.asks and bool(self.outcome or self.reply or self.draft)

    @property
    def reply_html(self) -> str:
        return fragment_html(self.reply)

    @property
    def written_html(self) -> str:
        """Return a model's text without its list of sources, which the page shows as quotes."""
        text = self.draft
        if self.outcome.get("written") and self.outcome["sources"]:
            first = f"\n\n[1] {reference_to(self.outcome['sources'][0])}"
            text = self.outcome["answer"].rsplit(first, 1)[0]
        return fragment_html(text) if text else ""

    def _is_good(self, outcome: Mapping[str, Any]) -> bool:
        return bool(outcome["found"]) if self.asks else not outcome["weak"]


class _Draft(Listener):
    """Gathers the text that the latest call has written."""

    def __init__(self) -> None:
        self.text, self.changed = "", asyncio.Event()

    def on_start(self, call: CallState) -> None:
        if not call.is_inner:
            self.text = ""

    def on_text(self, call: CallState, text: str) -> None:
        self.text += text
        self.changed.set()


def _is_search_result(outcome: object, view: SiteView) -> bool:
    try:
        view.registry.builtins[names.SEARCH].contract.output.dump(outcome)
    except ValueError:
        return False
    return True


def _as_markdown(outcome: object) -> str:
    text = outcome.get("answer") if isinstance(outcome, dict) else outcome
    return text if isinstance(text, str) else f"```json\n{encode_json(outcome).decode()}\n```"
