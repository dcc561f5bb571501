"""`context.elicit` on each surface."""

import asyncio
import json
import subprocess
from typing import Any

import httpx
import pytest
from mcp import Client as McpClient
from mcp import StdioServerParameters
from mcp.shared.exceptions import MCPError
from mcp.types import ElicitResult
from pydantic import BaseModel

from fanlight.capabilities import (
    ApprovalDenied,
    ApprovalRequired,
    Busy,
    Caller,
    DefinitionError,
    InputRequired,
    InvalidInput,
    NoSuchQuestion,
)
from fanlight.capabilities.calls.forms import Form
from fanlight.protocols.client import Client
from support.paths import ROOT
from support.servers import FANLIGHT, environment, serve_app
from support.traffic import message
from support.waiting import eventually, wait_until

from . import desk

ANN, BOB = Caller("ann", True), Caller("bob", True)
APP = ("--app", "tests.questions.desk:gateway")


@pytest.fixture(scope="module")
def url():
    with serve_app(desk.build()) as url:
        yield url


async def asked(gateway, name="book", arguments=None, **options):
    with pytest.raises(InputRequired) as question:
        await gateway.call(name, arguments, **options)
    return question.value


async def test_a_call_goes_on_where_it_asked_and_its_clock_stands_still(steps):
    async with desk.build(no_code_mode=True) as gateway:
        question = await asked(gateway, caller=ANN)
        assert (question.prompt, question.form["required"]) == ("Who is coming?", ["name"])
        assert question.form["properties"]["room"]["enum"] == ["hall", "garden"]
        await asyncio.sleep(1.1)
        answer = {"arguments": {"name": "Ann"}, "input_token": question.input_token}
        for name, caller in ("book", BOB), ("wait", ANN):
            with pytest.raises(NoSuchQuestion):
                await gateway.call(name, caller=caller, **answer)
        racing = [gateway.call("book", caller=ANN, **answer) for _ in range(3)]
        outcomes = await asyncio.gather(*racing, return_exceptions=True)
    assert [type(outcome) for outcome in outcomes] == [str, NoSuchQuestion, NoSuchQuestion]
    assert (outcomes[0], steps()) == ("Ann x1", ["before", "after"])


async def test_a_wrong_answer_is_asked_for_again_twice(steps):
    async with desk.build(no_code_mode=True) as gateway:
        question = await asked(gateway)
        for _ in range(2):
            question = await asked(gateway, "book", {"name": "A"}, input_token=question.input_token)
            assert "name: String should have at least 2" in question.prompt
        with pytest.raises(InvalidInput, match="name: Field required"):
            await gateway.call("book", {}, input_token=question.input_token)
    assert steps() == ["before"]


async def test_an_unanswered_call_is_cancelled_in_time_or_at_the_end(steps, monkeypatch):
    monkeypatch.setattr("fanlight.capabilities.calls.suspensions._DELIVERY_SECONDS", 0)
    async with desk.build(no_code_mode=True, approval_seconds=1) as gateway:
        late = await asked(gateway)
        await eventually(lambda: "dropped" in steps())
        with pytest.raises(NoSuchQuestion, match="has taken effect"):
            await gateway.call("book", {"name": "Ann"}, input_token=late.input_token)
        await asked(gateway)
    assert steps() == ["before", "dropped"] * 2


async def test_an_answered_call_finishes_as_the_gateway_stops(steps):
    async with desk.build(no_code_mode=True) as gateway:
        token = (await asked(gateway)).input_token
        answered = asyncio.create_task(gateway.call("book", {"name": "Slow"}, input_token=token))
        await asyncio.sleep(0.05)
    assert (await answered, steps()) == ("Slow x1", ["before", "after"])


async def test_a_call_that_has_asked_is_not_started_again_for_an_approval(steps):
    async with desk.build(no_code_mode=True) as gateway:
        token = (await asked(gateway, "book_more")).input_token
        with pytest.raises(ApprovalDenied, match="cannot be repeated"):
            await gateway.call("book_more", {"name": "Ann"}, input_token=token)


async def test_an_older_client_that_cancels_at_a_question_ends_its_call(url, steps):
    shown = asyncio.Event()

    async def ponder(context, params):
        shown.set()
        await asyncio.Event().wait()

    async with McpClient(f"{url}/mcp", mode="legacy", elicitation_callback=ponder) as client:
        call = asyncio.create_task(client.call_tool("book"))
        await shown.wait()
        call.cancel()
        await eventually(lambda: steps() == ["before", "dropped"])


def test_the_end_of_standard_input_ends_a_question(steps):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {"elicitation": {}}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    requests = enumerate([("initialize", hello), ("tools/call", {"name": "book"})])
    lines = (
        json.dumps({"jsonrpc": "2.0", "id": n, "method": m, "params": p}) for n, (m, p) in requests
    )
    options = {"env": environment(PYTHONPATH=str(ROOT)), "text": True, "timeout": 20}
    said = subprocess.check_output([*FANLIGHT, "mcp", *APP], input="\n".join(lines), **options)
    assert "stopped before the answer came" in said
    assert steps() == ["before", "dropped"]


def test_a_field_that_may_be_null_may_be_left_empty():
    class Remark(BaseModel):
        text: str | None

    form = Form("Any remark?", Remark)
    assert (form.request["params"]["requestedSchema"]["required"], form.parse({}).text) == (
        [],
        None,
    )


async def test_one_caller_cannot_hold_all_the_room(steps):
    async with desk.build(no_code_mode=True) as gateway:
        calls = [gateway.call("book", caller=ANN) for _ in range(300)]
        kinds = {type(each) for each in await asyncio.gather(*calls, return_exceptions=True)}
        assert kinds == {InputRequired, Busy}
        await asked(gateway, caller=BOB)


async def test_an_approval_inner_calls_and_a_hook_each_happen_once(steps):
    async def shout(call, proceed):
        desk.note("hook")
        output = await proceed(call)
        return output.upper() if call.name == "book" else output

    async with desk.build([shout], no_code_mode=True) as gateway:
        with pytest.raises(ApprovalRequired) as approval:
            await gateway.call("book_two")
        first = await asked(gateway, "book_two", approval_token=approval.value.approval_token)
        second = await asked(gateway, "book_two", {"name": "Ann"}, input_token=first.input_token)
        declined = await gateway.call("book_two", input_token=f"no:{second.input_token}")
    assert declined == ["ANN X1", "DECLINED"]
    assert steps() == ["hook", "hook", *["hook", "before", "after"] * 2]


def test_a_form_is_flat():
    class Order(BaseModel):
        lines: dict[str, Any]

    with pytest.raises(DefinitionError, match="cannot hold the field 'lines'"):
        Form("?", Order)


async def test_the_typed_client_answers_over_rest(url, steps):
    async with Client(url) as client:
        with pytest.raises(InputRequired) as question:
            await client.call(desk.book)
        with pytest.raises(desk.NoRoom):
            await client.answer(desk.book, question.value, desk.Guest(name="Ann", seats=10))
        with pytest.raises(InputRequired) as question:
            await client.call(desk.book)
        assert await client.answer(desk.book, question.value, None) == "declined"


@pytest.mark.parametrize(
    ("replies", "booked"),
    [
        ([{"data": {"name": "Ann", "seats": 2.0}}], "Ann x2"),
        ([{"text": "A"}, {"text": "Ann"}], "Ann x1"),
        ([{"text": '{"name": "Ann", "seats": 3}'}], "Ann x3"),
        ([{"text": "Decline."}], "declined"),
    ],
)
def test_an_a2a_task_waits_for_its_reply(url, steps, replies, booked):
    path, body = message("a2a", "book", {})
    for reply in [*replies, None]:
        sent = httpx.post(url + path, json=body, headers={"a2a-version": "1.0"})
        task = sent.json()["result"]["task"]
        assert ("INPUT_REQUIRED" in task["status"]["state"]) == bool(reply)
        body["params"]["message"] |= {"taskId": task["id"], "parts": [reply]}
    assert task["artifacts"][0]["parts"][-1]["data"] == {"result": booked}
    assert steps() == ["before", "after"]


def test_cancelling_a_task_ends_its_call(url, steps):
    path, body = message("a2a", "book", {})
    with httpx.Client(base_url=url, headers={"a2a-version": "1.0"}) as client:
        id = client.post(path, json=body).json()["result"]["task"]["id"]
        client.post(path, json=body | {"method": "CancelTask", "params": {"id": id}})
    wait_until(lambda: steps() == ["before", "dropped"])


@pytest.mark.parametrize(("typed", "printed"), [("Ann\n2\n\nyes\n", "Ann x2"), ("", "CannotAsk")])
def test_a_command_asks_for_each_field(url, steps, typed, printed):
    command = [*FANLIGHT, "book", "--url", url]
    done = subprocess.run(command, input=typed, capture_output=True, text=True, env=environment())
    assert printed in done.stdout + done.stderr
    assert "Who is coming?" in done.stderr


async def test_a_program_pauses_without_its_worker_and_repeats_no_call(steps):
    code = "const both = await Promise.all([tools.book(), tools.book()]); "
    program = {"code": code + "return [both, await tools.book_two()]", "pause": True}
    async with desk.build(sandbox_workers=2) as gateway:
        question = await asked(gateway, "execute", program)
        assert (await gateway.call("execute", {"code": "return 1"}))["result"] == 1
        question = await asked(gateway, "execute", {"name": "Al"}, input_token=question.input_token)
        with pytest.raises(ApprovalRequired) as approval:
            await gateway.call("execute", {"name": "Bo"}, input_token=question.input_token)
        token = approval.value.approval_token
        question = await asked(gateway, "execute", program, approval_token=token)
        question = await asked(gateway, "execute", {"name": "Cy"}, input_token=question.input_token)
        done = await gateway.call("execute", input_token=f"no:{question.input_token}")
        assert done["result"] == [["Al x1", "Bo x1"], ["Cy x1", "declined"]]
        assert sorted(steps()) == ["after"] * 4 + ["before"] * 4
        caught = "try { await tools.book() } catch (error) { return error.message }"
        assert "pause: true" in (await gateway.call("execute", {"code": caught}))["result"]


async def accept(context, params):
    return ElicitResult(action="accept", content={"name": "Ann"})


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_mcp_asks_on_stdio(steps, mode):
    program, *words = [*FANLIGHT, "mcp", *APP, "--no-code-mode"]
    env = environment(PYTHONPATH=str(ROOT), JOURNAL=desk.os.environ["JOURNAL"])
    server = StdioServerParameters(command=program, args=words, env=env)
    async with McpClient(server, mode=mode, elicitation_callback=accept) as client:
        booked = await client.call_tool("book_two")
    assert booked.structured_content == {"result": ["Ann x1"] * 2}


async def test_an_mcp_client_that_takes_no_forms_is_told_so(url, steps):
    async with McpClient(f"{url}/mcp", mode="legacy") as older:
        refusal = json.loads((await older.call_tool("book")).content[0].text)
    assert (refusal["_tag"], "needs elicitation" in refusal["message"]) == ("CannotAsk", True)
    async with McpClient(f"{url}/mcp") as newer:
        with pytest.raises(MCPError) as error:
            await newer.call_tool("book")
    assert error.value.error.data == {"requiredCapabilities": {"elicitation": {"form": {}}}}


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_handlers_own_mcp_result_is_the_result(url, mode):
    async with McpClient(f"{url}/mcp", mode=mode) as client:
        result = await client.call_tool("result")
    assert [block.type for block in result.content] == ["text", "image"]
    assert (result.structured_content, result.meta["x/y"]) == ({"dots": 1}, 1)
