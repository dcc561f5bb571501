"""`approvers`: someone else must say yes."""

import asyncio
import itertools
import json
import re
from decimal import Decimal
from typing import Annotated

import httpx
import pytest
from playwright.sync_api import expect
from pydantic import Field

from fanlight.capabilities import (
    ApprovalDenied,
    ApprovalPending,
    Busy,
    Caller,
    Context,
    Failure,
    Unauthorized,
    capability,
    inject,
)
from fanlight.capabilities.schemas import decode_json, encode_json
from fanlight.gateway import Gateway, Settings
from fanlight.gateway.cli import main
from protocols.upstreams.kit import text_manual, text_tool
from support.browser import assert_accessible_in_both_themes, chromium
from support.servers import run_fanlight
from support.traffic import PROTOCOLS, message
from support.waiting import eventually

ANN, BOB = (Caller(name, True, scopes=["private", "finance"]) for name in ("ann", "bob"))
CY = Caller("cy", True)
PROGRAM = "await tools.note(); return await tools.refund({ cents: %d })"
ran, _serials = [], itertools.count()


@capability(sandbox=True, approval="Refund {cents} cents?", approvers=["finance"])
def refund(cents: int) -> str:
    """Give money back."""
    ran.append(cents)
    return "refunded"


@capability(sandbox=True)
def note() -> None:
    """Write something down."""
    ran.append("note")


@capability(approvers=["finance"])
def pay(amount: Decimal, serial: Annotated[int, Field(default_factory=_serials.__next__)]) -> int:
    """Pay."""
    return serial


@capability(sandbox=True)
async def relay(
    name: str, input: dict, writes: bool = False, *, context: Context = inject()
) -> object:
    """Call another."""
    if writes:
        await context.call("note")
    return await context.call(name, input)


@pytest.fixture(autouse=True)
def _nothing_has_run():
    ran.clear()


def build(hooks=(), **settings):
    settings = Settings(**{"no_code_mode": True, "no_rate_limits": True} | settings)
    return Gateway(capabilities=[refund, note, pay, relay], hooks=hooks, settings=settings)


async def ask(gateway, name="refund", arguments=None, caller=ANN):
    with pytest.raises(ApprovalPending) as pending:
        await gateway.call(name, arguments or {"cents": 5}, caller=caller)
    return pending.value.approval_id


async def answer(gateway, id, allow=True, caller=BOB):
    return await gateway.call("answerApproval", {"id": id, "allow": allow}, caller=caller)


async def waiting(gateway, caller=BOB):
    return (await gateway.call("listApprovals", caller=caller))["approvals"]


def test_on_every_surface_another_approves_on_the_page_and_the_call_runs_once(company, tmp_path):
    log = tmp_path / "audit.jsonl"
    options = {"grants": {"groups:finance": "finance"}, "oauth_audience": (), "no_code_mode": False}
    url = company.gateway(tmp_path, capabilities=[refund, note], audit_log=log, **options)
    token = company.login.issue("ann", url)
    headers = {"authorization": f"Bearer {token}", "accept": "application/json"}

    def call(surface, name, arguments):
        if surface == "command":
            words = (
                [*map(str, arguments.values())]
                if name == "refund"
                else [arguments["id"], "--allow"]
            )
            done = run_fanlight(
                name, *words, "--yes", "--url", url, env={"FANLIGHT_CLIENT_KEY": token}
            )
            return done.stdout + done.stderr
        if surface == "program" and name == "refund":
            name, arguments = "execute", {"code": PROGRAM % arguments["cents"], "pause": True}
        path, body = message(surface.replace("program", "rest"), name, arguments)
        return httpx.post(url + path, json=body, headers=headers, timeout=60).text

    with chromium() as browser:
        page = browser.new_page()
        page.goto(f"{url}/-/approvals")
        page.get_by_role("button", name="bob").click()
        expect(page.locator("main")).to_contain_text("Nothing waits for you")
        surfaces = [*PROTOCOLS, "command", "program"]
        for cents, surface in enumerate(surfaces):
            asked = call(surface, "refund", {"cents": cents})
            id = re.search(r"approvalId\W+(\w{32})", asked)[1]
            assert "Nobody approves their own" in call(
                surface, "answerApproval", {"id": id, "allow": True}
            )
            assert id in call(surface, "refund", {"cents": cents})
            page.goto(f"{url}/-/approvals")
            expect(page.locator("section")).to_contain_text(f"Refund {cents} cents?")
            expect(page.locator("section")).to_contain_text("ann@example.com")
            if not cents:
                assert_accessible_in_both_themes(page)
            page.get_by_role("button", name="Approve").click()
            expect(page.get_by_role("status")).to_contain_text("Approved: refund for oauth:ann")
            assert cents not in ran
            assert "refunded" in call(surface, "refund", {"cents": cents})
    assert ran == [*range(len(surfaces) - 1), "note", len(surfaces) - 1]
    records = map(json.loads, log.read_text().splitlines())
    done = [r for r in records if (r["capability"], r["outcome"]) == ("refund", "ok")]
    assert [(r["caller"], r["email"], r["approval"], r["approver"]) for r in done] == [
        ("oauth:ann", "ann@example.com", "approved", "oauth:bob")
    ] * len(surfaces)


@pytest.mark.parametrize("store", ["file", "redis"])
async def test_races_through_restarts_give_one_request_and_one_run(store, request):
    settings = {"redis_url": request.getfixturevalue("redis_url")} if store == "redis" else {}
    async with build(**settings) as one, build(**settings) as other:
        [id] = set(await asyncio.gather(*(ask(each) for each in [one, other] * 5)))
    async with build(**settings) as one:
        assert [call["id"] for call in await waiting(one)] == [id]
        await answer(one, id)
        assert await waiting(one) == []
        with pytest.raises(Failure, match="may have been answered"):
            await answer(one, id, allow=False)
    async with build(**settings) as one, build(**settings) as other:
        calls = (each.call("refund", {"cents": 5}, caller=ANN) for each in [one, other] * 5)
        await asyncio.gather(*calls, return_exceptions=True)
        assert ran == [5]
        assert await ask(one) != id


async def test_a_yes_is_for_one_input_and_one_caller_and_a_no_names_who_said_it():
    async with build() as gateway:
        await answer(gateway, await ask(gateway))
        other = await ask(gateway, arguments={"cents": 6})
        await ask(gateway, caller=CY)
        await answer(gateway, other, allow=False)
        with pytest.raises(ApprovalDenied, match="bob declined"):
            await gateway.call("refund", {"cents": 6}, caller=ANN)
        assert ran == []


async def test_what_runs_is_what_the_approver_saw():
    exact = '{"amount":1234567890.123456789012'
    async with build() as gateway:
        id = await ask(gateway, "pay", sent := decode_json(exact + "}"))
        [shown] = await waiting(gateway)
        assert encode_json(shown["input"]).decode().startswith(exact)
        await answer(gateway, id)
        assert await gateway.call("pay", sent, caller=ANN) == shown["input"]["serial"]


async def test_only_another_holder_of_the_scopes_sees_and_answers():
    def named(id):
        return Caller(id, True, scopes=["finance"], claims={"email": "Ann@example.com"})

    async with build(no_code_mode=False) as gateway:
        with pytest.raises(Unauthorized):
            await gateway.call("refund", {"cents": 5}, caller=Caller("ip:1"))
        id = await ask(gateway, caller=named("first"))
        assert await waiting(gateway, named("second")) == []
        for caller, tag in (named("second"), "ApprovalDenied"), (CY, "Forbidden"):
            with pytest.raises(Failure) as refusal:
                await answer(gateway, id, caller=caller)
            assert type(refusal.value).__name__ == tag
        input = json.dumps({"id": id, "allow": True})
        for code, cause in {
            f"await tools.answerApproval({input})": "A program cannot call 'answerApproval'",
            f"await tools.relay({{ name: 'answerApproval', input: {input} }})": "cannot answer",
        }.items():
            with pytest.raises(Failure, match=cause):
                await gateway.call("execute", {"code": code}, caller=BOB)
        assert len(await waiting(gateway)) == 1


async def test_the_queue_is_offered_only_while_something_needs_it():
    manual = text_manual(
        "m", text_tool("a"), text_tool("b"), fanlight={"approvers": "finance", "approval": "a"}
    )
    async with Gateway(settings=Settings(no_code_mode=True)) as gateway:
        assert "listApprovals" not in gateway.runtime.dispatcher.registry
        await gateway.add_upstream("m", manual)
        assert await gateway.call("m_b", caller=ANN) == "b"
        await answer(gateway, await ask(gateway, "m_a", {"x": 1}))
        assert await gateway.call("m_a", {"x": 1}, caller=ANN) == "a"


async def test_a_hook_hears_of_each_request_once_and_requests_expire_and_are_bounded(monkeypatch):
    heard = []

    async def announce(call, proceed):
        try:
            return await proceed(call)
        except ApprovalPending as pending:
            heard.extend([pending.prompt] * pending.is_new)
            raise

    monkeypatch.setattr("fanlight.capabilities.calls.queue.MOST_FOR_A_CALLER", 2)
    async with build([announce], approver_seconds=1) as gateway:
        for cents in 5, 5, 6:
            await ask(gateway, arguments={"cents": cents})
        assert heard == ["Refund 5 cents?", "Refund 6 cents?"]
        with pytest.raises(Busy):
            await gateway.call("refund", {"cents": 7}, caller=ANN)
        await eventually(lambda: is_empty(gateway))
        await ask(gateway, arguments={"cents": 7})


async def is_empty(gateway):
    return not await waiting(gateway)


async def test_a_handler_that_has_written_cannot_wait():
    inner = {"name": "refund", "input": {"cents": 5}}
    async with build() as gateway:
        with pytest.raises(ApprovalDenied, match="cannot be repeated safely"):
            await gateway.call("relay", inner | {"writes": True}, caller=ANN)
        assert await waiting(gateway) == []
        await answer(gateway, await ask(gateway, "relay", inner))
        assert await gateway.call("relay", inner, caller=ANN) == "refunded"


async def test_a_paused_program_waits_longer_than_a_confirmation_and_through_a_restart():
    code = """await tools.note();
        const all = await Promise.allSettled([1, 2, 3].map(cents => tools.refund({ cents })));
        return all.map(each => each.value ?? each.reason._tag)"""
    request, settings = (
        {"code": code, "pause": True},
        {"no_code_mode": False, "approval_seconds": 0.3},
    )
    async with build(**settings) as gateway:
        first = await ask(gateway, "execute", request)
        await asyncio.sleep(0.4)
    async with build(**settings) as gateway:
        assert await ask(gateway, "execute", request) == first
        ids = {call["input"]["cents"]: call["id"] for call in await waiting(gateway)}
        await answer(gateway, ids[1])
        await answer(gateway, ids[3], allow=False)
        assert await ask(gateway, "execute", request) == ids[2]
        await answer(gateway, ids[2])
        done = await gateway.call("execute", request, caller=ANN)
    assert (done["result"], ran) == (["refunded", "refunded", "ApprovalDenied"], ["note", 1, 2])


def test_the_page_shows_input_as_text_and_takes_no_answer_from_another_site(company, tmp_path):
    grants = {"*": "private", "groups:finance": "finance"}
    manual = text_manual("m", text_tool("a"), fanlight={"approvers": ["finance"]})
    url = company.gateway(tmp_path, None, manual, grants=grants, private=True)
    ann, bob, cy = map(company.person, ("ann", "bob", "cy"))
    id, page = ann.call(url, "m_a", x="<script>\u202e")["approvalId"], f"{url}/-/approvals"
    assert "&lt;script&gt;\\u202e" in bob.get(page).text
    assert (cy.get(page).status_code, httpx.get(page).status_code) == (403, 401)
    form = {"id": id, "allow": "true"}
    assert bob.post(page, data=form, headers={"sec-fetch-site": "cross-site"}).status_code == 403
    assert ann.post(page, data=form).status_code == 403
    assert ann.call(url, "m_a", x="<script>\u202e")["approvalId"] == id


async def test_the_log_has_a_no_even_if_its_call_is_never_repeated(tmp_path, capsys):
    async with build(audit_log=(log := tmp_path / "audit.jsonl")) as gateway:
        await answer(gateway, id := await ask(gateway), allow=False)
    assert main(["audit", str(log), "--approver", BOB.id]) == 0
    answered = json.loads(capsys.readouterr().out)["answered"]
    assert answered == {"id": id, "caller": ANN.id, "capability": "refund", "allowed": False}
