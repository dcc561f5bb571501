"""A2A agents as upstreams: the official SDK's server on each wire, and another gateway."""

import asyncio

import pytest
from a2a import types
from a2a.helpers import new_data_part, new_task_from_user_message, new_text_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from opentelemetry import trace
from starlette.applications import Starlette
from starlette.responses import Response

from fanlight.capabilities import Caller
from fanlight.gateway import Gateway, Settings
from protocols.upstreams.api import make_api
from protocols.upstreams.kit import (
    KEY,
    contracts,
    failure_of,
    gateway_of,
    http_manual,
    serving,
    warnings_of,
    write_config,
)
from support.paths import write_files
from support.servers import serve_app
from support.waiting import eventually

WIRES = {
    "rpc": {"protocolBinding": "JSONRPC", "protocolVersion": "1.0"},
    "rest": {"protocolBinding": "HTTP+JSON", "protocolVersion": "1.0"},
    "old": {"preferredTransport": "JSONRPC", "protocolVersion": "0.3.0"},
}
AGENTS = [f"{wire}{streams}" for wire in WIRES for streams in ("", "stream")]


class Clerk(AgentExecutor):
    def __init__(self):
        self.cancelled = []

    async def execute(self, context, queue):
        said = context.get_user_input()
        if said == "hello":
            await queue.enqueue_event(new_text_message("Hello.", context_id=context.context_id))
            return
        if not context.current_task:
            await queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(queue, context.task_id, context.context_id)

        def saying(text):
            return task.new_agent_message([types.Part(text=text)])

        await task.start_work(saying("Looking."))
        if said == "book":
            await task.requires_input(saying("Which day?"))
        elif said == "pay":
            await task.requires_auth(saying("Sign in at the bank."))
        elif said == "fail":
            await task.failed(saying("No tables."))
        elif said == "wait":
            await asyncio.sleep(30)
        else:
            await asyncio.sleep(0.05)
            await task.add_artifact([types.Part(text="Booked for ")], "a")
            file = types.Part(raw=b"ok", filename="t.txt", media_type="text/plain")
            rest = [types.Part(text=said), new_data_part({"table": "B"}), file]
            await task.add_artifact(rest, "a", append=True)
            await task.complete()

    async def cancel(self, context, queue):
        self.cancelled.append(context.task_id)
        await TaskUpdater(queue, context.task_id, context.context_id).cancel()


class Network:
    """Stands before an agent, and answers its next requests with the `faults` in turn."""

    def __init__(self, app):
        self.app, self.faults, self.headers = app, [], {}

    async def __call__(self, scope, receive, send):
        async def send_one_event(message):
            await send(message)
            if message.get("body"):
                raise ConnectionResetError

        self.headers = dict(scope.get("headers", ()))
        fault = self.faults.pop(0) if self.faults else None
        app = Response(status_code=fault) if isinstance(fault, int) else self.app
        await app(scope, receive, send_one_event if fault == "cut" else send)


@pytest.fixture(scope="module")
def clerk():
    clerk, card = Clerk(), types.AgentCard(capabilities={"streaming": True})
    handler = DefaultRequestHandler(clerk, InMemoryTaskStore(), card)
    routes = [
        *create_jsonrpc_routes(handler, "/rpc", enable_v0_3_compat=True),
        *create_rest_routes(handler, path_prefix="/rest"),
    ]
    clerk.network = Network(Starlette(routes=routes))
    with serve_app(clerk.network) as clerk.url:
        yield clerk


def agent(api, name, wire, url, *, streams=False, **keys):
    interface = WIRES[wire] | {"url": url}
    api.documents[name] = {
        "name": "Clerk",
        "skills": [{"name": "Tables", "description": "Books one."}],
        "capabilities": {"streaming": streams},
        **(interface if wire == "old" else {"supportedInterfaces": [interface]}),
    }
    return http_manual(name, f"{api.url}/documents/{name}", call_template_type="a2a", **keys)


@pytest.fixture(scope="module")
async def gateway(api, clerk, tmp_path_factory):
    manuals = []
    for wire in WIRES:
        where = wire, clerk.url + ("/rest" if wire == "rest" else "/rpc")
        manuals += (
            agent(api, wire, *where),
            agent(api, f"{wire}stream", *where, streams=True),
            agent(api, f"hasty{wire}", *where, fanlight={"timeout": 2}),
            agent(api, f"hasty{wire}stream", *where, streams=True, fanlight={"timeout": 2}),
        )
    async with serving(tmp_path_factory.mktemp("agents"), *manuals) as gateway:
        yield gateway


async def test_an_agent_is_one_tool_that_names_its_skills(gateway):
    assert "- Tables: Books one." in contracts(gateway)["rpc_send"].description


@pytest.mark.parametrize("name", AGENTS)
async def test_a_message_is_answered(gateway, name):
    reply = await gateway.call(f"{name}_send", {"message": "hello"})
    assert (reply["state"], reply["text"]) == ("completed", "Hello.")


@pytest.mark.parametrize("name", AGENTS)
async def test_a_task_asks_and_is_told(gateway, name):
    asked = await gateway.call(f"{name}_send", {"message": "book"})
    assert (asked["state"], asked["text"]) == ("input-required", "Which day?")
    ids = {key: asked[key] for key in ("taskId", "contextId")}
    done = await gateway.call(f"{name}_send", {"message": "Monday", **ids})
    assert done.pop("text").split() == ["Booked", "for", "Monday"]
    file = {"filename": "t.txt", "mimeType": "text/plain", "data": "b2s="}
    assert done == {"state": "completed", "data": [{"table": "B"}], "files": [file], **ids}


@pytest.mark.parametrize("name", AGENTS)
async def test_a_failed_task_and_an_error_are_failures(gateway, name):
    failure = await failure_of(gateway, f"{name}_send", {"message": "fail"})
    assert failure["message"] == f"{name}: its task is failed. No tables."
    done = await gateway.call(f"{name}_send", {"message": "Monday"})
    failure = await failure_of(gateway, f"{name}_send", {"message": "a", "taskId": done["taskId"]})
    assert (failure["_tag"], "terminal" in failure["message"]) == ("UpstreamError", True)


async def test_an_id_works_only_for_the_caller_who_got_it_on_any_replica(
    api, clerk, tmp_path, redis_url
):
    manuals = (
        agent(api, name, "rpc", f"{clerk.url}/rpc", fanlight={"public": True}) for name in "ab"
    )
    path, settings = write_config(tmp_path, *manuals), {"redis_url": redis_url, "name": "agents"}
    owner, others = Caller("ip:192.0.2.1"), [Caller("ip:192.0.2.2"), Caller("ip:192.0.2.1", True)]
    async with gateway_of(path, settings) as one, gateway_of(path, settings) as two:
        asked = await one.call("a_send", {"message": "book"}, caller=owner)
        ids = {key: asked[key] for key in ("taskId", "contextId")}
        attempts = [("a_send", other, {key: ids[key]}) for other in others for key in ids]
        attempts += [
            ("b_send", owner, ids),
            ("a_send", owner, {"taskId": ids["taskId"].rpartition(".")[0]}),
            ("a_send", owner, {"contextId": ids["taskId"]}),
            ("a_send", owner, {"contextId": "é"}),
        ]
        for tool, caller, given in attempts:
            failure = await failure_of(two, tool, {"message": "Never", **given}, caller=caller)
            assert "was not found. Send only one that you were given" in failure["message"]
        referring = {"message": "Never", "referenceTaskIds": [ids["taskId"]]}
        assert (await failure_of(two, "a_send", referring))["_tag"] == "InvalidInput"
        done = await two.call("a_send", {"message": "Monday", **ids}, caller=owner)
    assert done["text"].split() == ["Booked", "for", "Monday"]


async def test_an_id_outlasts_a_restart_without_redis(api, clerk, tmp_path):
    manual = agent(api, "a", "rpc", f"{clerk.url}/rpc")
    async with serving(tmp_path, manual) as gateway:
        asked = await gateway.call("a_send", {"message": "book"})
    async with serving(tmp_path, manual) as gateway:
        done = await gateway.call("a_send", {"message": "Monday", "taskId": asked["taskId"]})
    assert (done["state"], done["taskId"]) == ("completed", asked["taskId"])


@pytest.mark.parametrize("name", AGENTS)
async def test_a_task_that_needs_a_sign_in_can_be_waited_for_and_resumed(gateway, name):
    asked = await gateway.call(f"{name}_send", {"message": "pay"})
    assert (asked["state"], asked["text"]) == ("auth-required", "Sign in at the bank.")
    task = {"taskId": asked["taskId"]}
    assert await gateway.call(f"{name}_send", task) == asked
    done = await gateway.call(f"{name}_send", {"message": "Monday", **task})
    assert (done["state"], done["taskId"]) == ("completed", asked["taskId"])
    assert (await gateway.call(f"{name}_send", task))["data"] == [{"table": "B"}]


@pytest.mark.parametrize("wire", WIRES)
async def test_a_task_whose_stream_is_cut_is_asked_after_through_an_outage(gateway, clerk, wire):
    clerk.network.faults += ["cut", 503]
    done = await gateway.call(f"{wire}stream_send", {"message": "Friday"})
    assert (done["state"], done["text"]) == ("completed", "Booked for Friday")
    assert clerk.network.faults == []


async def test_a_task_that_the_agent_no_longer_shows_is_a_failure(gateway, clerk):
    clerk.network.faults += ["cut", 404]
    assert (await failure_of(gateway, "reststream_send", {"message": "Friday"}))["status"] == 404


async def test_a_task_that_takes_too_long_is_cancelled(gateway, clerk):
    async def outwait(name, *, is_answer):
        asked = await gateway.call(name, {"message": "book"}) if is_answer else {"taskId": ""}
        return await failure_of(gateway, name, {"message": "wait", "taskId": asked["taskId"]})

    calls = [outwait(f"hasty{name}_send", is_answer=False) for name in AGENTS]
    calls.append(outwait("hastyrpc_send", is_answer=True))
    assert {failure["_tag"] for failure in await asyncio.gather(*calls)} == {"UpstreamTimeout"}
    await eventually(lambda: len(clerk.cancelled) == len(calls))


async def test_an_agent_gets_the_call_s_trace(gateway, clerk):
    with trace.use_span(trace.NonRecordingSpan(trace.SpanContext(1, 2, is_remote=False))):
        await gateway.call("rpc_send", {"message": "hello"})
    assert clerk.network.headers[b"traceparent"].decode() == f"00-{1:032x}-{2:016x}-00"


async def test_the_card_s_credentials_stay_on_its_origin(api, tmp_path):
    far = make_api()
    with serve_app(far) as url:
        manual = agent(api, "far", "rpc", f"{url}/mirror", headers={"X-Key": "for-the-card"})
        async with serving(tmp_path, manual) as gateway:
            assert "on another origin than its card" in warnings_of(gateway)
            await failure_of(gateway, "far_send", {"message": "hello"})
    [seen] = far.requests
    assert "x-key" not in seen["headers"]


async def test_what_is_not_an_agent_is_an_error(api, tmp_path):
    async with serving(tmp_path, agent(api, "odd", "rpc", f"{api.url}/mirror")) as gateway:
        failure = await failure_of(gateway, "odd_send", {"message": "hello"})
    assert failure["message"] == "odd: its answer is not valid A2A"


async def test_another_gateway_is_asked_by_its_address_with_a_key(tmp_path):
    write_files(tmp_path / "docs", {"ports.md": "# Ports\n\nThe server listens on port 7331.\n"})
    settings = Settings(docs=tmp_path / "docs", api_keys=[KEY], private=True, no_code_mode=True)
    auth = {"auth_type": "api_key", "api_key": f"Bearer {KEY}", "var_name": "Authorization"}
    with serve_app(Gateway(settings=settings)) as url:
        manual = http_manual("docs", url, call_template_type="a2a", auth=auth)
        async with serving(tmp_path, manual) as gateway:
            question = {"message": "Which port does the server listen on?"}
            assert "7331" in (await gateway.call("docs_send", question))["text"]
