import asyncio
import threading

import pytest

from fanlight.capabilities import Caller, capability
from fanlight.capabilities.calls.threads import quick_if
from fanlight.content.docs import Docs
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


@pytest.mark.parametrize(
    ("query", "is_logged", "is_quick"),
    [("wick", False, True), ("a " * 300, False, False), ("wick", True, False)],
)
async def test_a_long_or_logged_search_takes_a_thread(
    tmp_path, monkeypatch, query, is_logged, is_quick
):
    threads, search = [], Docs.search
    monkeypatch.setattr(
        Docs,
        "search",
        lambda *a, **k: threads.append(threading.current_thread()) or search(*a, **k),
    )
    settings = Settings(question_log=tmp_path / "log" if is_logged else None, no_code_mode=True)
    async with Gateway(
        content=write_files(tmp_path / "docs", {"a.md": "# Wicks"}), settings=settings
    ) as gateway:
        await gateway.call("search", {"query": query})
    assert (threads == [threading.current_thread()]) is is_quick
