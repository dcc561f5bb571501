"""`addSource` and `removeSource`, and following what other replicas do with them."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial
from typing import Annotated, TypeVar

from pydantic import Field

from fanlight.capabilities import Busy, Context, InvalidInput, TooLarge, capability, inject
from fanlight.capabilities.calls.callers import Caller
from fanlight.capabilities.calls.ports import LastingStore
from fanlight.capabilities.definition.contracts import AnyCapability
from fanlight.capabilities.errors import SetupError

from ..docs import Docs
from ..failures import NameTaken, ResourceNotFound, SourceUnavailable
from ..settings import Scope, SourceName, SourceSettings, overlap
from ..sources.added import ADDABLE, AddedSources
from ..store.store import Store
from ..threads import in_background
from ..updates import Updater
from . import names, shapes

log = logging.getLogger("fanlight.content")
T = TypeVar("T")

SCOPE = "sources"
POLL_SECONDS = 1
_MOST_SOURCES = 200
_FORMS = (
    "Give an https address with no login, pypi:NAME or npm:NAME. A folder, or a repository that "
    "needs a key, belongs in the gateway's settings"
)


class SourceEditor:
    """Changes the stored list of added sources, and keeps this process's docs in step with it."""

    def __init__(self, docs: Docs, stored: AddedSources) -> None:
        assert isinstance(docs.updater, Updater), "the settings refuse to edit an index"
        self._docs, self._updater, self._stored = docs, docs.updater, stored
        # Otherwise a list that was read before a change could be applied after it.
        self._in_turn = asyncio.Lock()

    async def add(self, own: SourceSettings) -> None:
        """Build a source, and only then store it, so that one that fails leaves nothing behind."""
        self._require_room(own, await self._stored.read())
        try:
            built = await _in_thread(partial(self._updater.changes.build, own, afresh=True))
        except SetupError as error:
            raise SourceUnavailable(str(error)) from None
        await self._change(lambda added: [*self._require_room(own, added), own], built)

    async def remove(self, name: str, caller: Caller) -> None:
        def without(added: list[SourceSettings]) -> list[SourceSettings]:
            known = [own.name for own in added if caller.holds(own.scopes)]
            if name not in known:
                advice = "One from the gateway's settings can be removed only there."
                raise ResourceNotFound(
                    f"No added source is called {name!r}. {advice}", suggestions=known
                )
            return [own for own in added if own.name != name]

        await self._change(without)

    async def look(self) -> None:
        """Take in the stored list. While the store is away, the last one stands."""
        async with self._in_turn:
            with suppress(Busy):
                self._updater.changes.added = await self._stored.read()

    async def follow(self) -> None:
        last_error = ""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            try:
                await self.look()
            except SetupError as error:  # A newer release has written it.
                if last_error != (last_error := str(error)):
                    log.error("%s", error)

    async def _change(
        self,
        edit: Callable[[list[SourceSettings]], list[SourceSettings]],
        built: Store | None = None,
    ) -> None:
        async with self._in_turn:
            added = await self._stored.change(edit)
            await _in_thread(partial(self._updater.set_added, added, built))

    def _require_room(
        self, own: SourceSettings, added: list[SourceSettings]
    ) -> list[SourceSettings]:
        if len(added) >= _MOST_SOURCES:
            raise TooLarge(f"At most {_MOST_SOURCES} sources can be added. Remove one first.")
        names = [other.name for other in added] + [source.name for source in self._docs.sources]
        is_taken = any(overlap(own.name, name) for name in names)
        if is_taken or self._docs.views.whole.under(f"/{own.name}/"):
            raise NameTaken(f"Something is served under /{own.name} already. Choose another name.")
        return added


async def _in_thread(work: Callable[[], T]) -> T:
    return await asyncio.wrap_future(in_background(work))


async def open_editor(
    docs: Docs = inject(), store: LastingStore = inject()
) -> AsyncIterator[SourceEditor]:
    editor = SourceEditor(docs, AddedSources(store))
    await editor.look()  # Before the docs load, so that a restart serves them from its start.
    following = asyncio.create_task(editor.follow())
    try:
        yield editor
    finally:
        following.cancel()
        await asyncio.wait([following])


@capability(
    name=names.ADD_SOURCE,
    scopes=[SCOPE],
    raises=[NameTaken, SourceUnavailable],
    open_world=True,
    task=True,
)
async def add_source(
    name: SourceName,
    location: Annotated[str, Field(max_length=2000)],
    scopes: Annotated[tuple[Scope, ...], Field(max_length=10)] = (),
    *,
    docs: Docs = inject(),
    editor: SourceEditor = inject(),
    context: Context = inject(),
) -> shapes.SourceInfo:
    """Serve more documentation, to everyone and from now on. It returns once that can be searched.

    Args:
        name: It is served under `/name`. End it in a version, as in `api/v2`, to keep several.
        location: A public site or git repository by its https address, or a package as
            `pypi:NAME` or `npm:NAME`, with an optional `@VERSION`.
        scopes: Show it only to callers who hold all of these. You must hold them too.
    """
    if not ADDABLE.fullmatch(location := location.strip()):
        raise InvalidInput.of([("location", _FORMS)])
    if not context.caller.holds(scopes):
        raise InvalidInput.of([("scopes", "You must hold each of them yourself")])
    await editor.add(SourceSettings(name=name, location=location, scopes=scopes))
    snapshot = docs.views.whole
    if not (
        opened := next((source for source in snapshot.sources if source.facts.name == name), None)
    ):
        raise SourceUnavailable(
            "It is stored, but cannot be served yet. The gateway's log says why."
        )
    return shapes.source_of(opened, snapshot)


@capability(name=names.REMOVE_SOURCE, scopes=[SCOPE], raises=[ResourceNotFound], destructive=True)
async def remove_source(
    name: SourceName,
    *,
    docs: Docs = inject(),
    editor: SourceEditor = inject(),
    context: Context = inject(),
) -> shapes.RemovedSource:
    """Stop serving documentation that addSource added.

    Args:
        name: As listSources gives it.
    """
    await editor.remove(name, context.caller)
    return {"removed": name}


CAPABILITIES: list[AnyCapability] = [add_source, remove_source]
