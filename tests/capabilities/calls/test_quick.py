import asyncio
import threading

import pytest

from fanlight.capabilities import Caller, capability
from fanlight.capabilities.calls.threads import quick_if
from fanlight.content.library.service import Library
from fanlight.content.settings import DocsSettings
from fanlight.content.tools.cost import is_quick_search
from fanlight.gateway import Gateway, Settings
from support.paths import write_files


@pytest.fixture
def ran():
    return []


@pytest.fixture
async def gateway(ran):
    @capability(read_only=True)
    @quick_if(lambda word: len(word) < 5)
    def note(word: str) -> None:
        """Note a word."""
        ran.append((word, threading.current_thread()))

    async with Gateway(capabilities=[note], settings=Settings(no_code_mode=True)) as running:
        yield running


async def test_only_quick_work_runs_on_the_event_loop(gateway, ran):
    for word in "wick", "paraffin":
        await gateway.call("note", {"word": word})
    assert [thread is threading.current_thread() for _, thread in ran] == [True, False]


async def test_a_burst_of_quick_work_lets_another_caller_in(gateway, ran):
    callers = [Caller("ann")] * 50 + [Caller("bob")]
    await asyncio.gather(*(gateway.call("note", {"word": c.id}, caller=c) for c in callers))
    assert [word for word, _ in ran].index("bob") == 1


def test_a_long_query_or_a_logged_one_is_not_quick(tmp_path):
    docs = write_files(tmp_path / "docs", {"a.md": "# Wicks"})
    library = Library(DocsSettings(docs=docs))
    assert is_quick_search(library, query="wick", limit=10)
    assert not is_quick_search(library, question="wick", previous="a " * 300)
    logging = Library(DocsSettings(docs=docs, question_log=tmp_path / "log"))
    assert not is_quick_search(logging, query="wick")
