"""`fanlight serve` as a process: its workers, its drain, its logs and its exported traces."""

import asyncio
import json
import os
import pty
import signal
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager

import psutil
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from starlette.requests import Request
from starlette.responses import Response

from support.servers import FANLIGHT, environment, run_fanlight, serve, serve_app
from support.traffic import PROTOCOLS, Answer, call, connect, read_to_end, request_bytes, send
from support.waiting import eventually, free_port, is_listening, wait_until

BANK = ("--app", "support.bank:gateway")
TRACE, PARENT = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"


def workers_of(server):
    children = psutil.Process(server.process.pid).children()
    return [child for child in children if "--multiprocessing-fork" in child.cmdline()]


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def begin(url, data, **options):
    connection = connect(url, **options)
    connection.sendall(data)
    return connection


def test_the_drain_answers_whoever_has_connected_and_gives_up_in_time():
    slow, endless = (request_bytes("/api/slow_write", {"seconds": s}) for s in (1.5, 60))
    ordinary = request_bytes("/api/add", {"a": 1, "b": 2}, {"connection": None})
    with serve(*BANK, "--no-code-mode", "--drain-seconds", 3) as server:
        url = server.url
        with (
            begin(url, slow) as running,
            begin(url, endless) as overdue,
            begin(url, ordinary[:20]) as in_headers,
            begin(url, ordinary[:-1]) as in_body,
        ):
            server.process.terminate()
            wait_until(lambda: not is_listening(int(url.rpartition(":")[2])))
            in_headers.sendall(ordinary[20:])
            in_body.sendall(ordinary[-1:])
            answers = [
                Answer.parse(read_to_end(c)) for c in (running, in_headers, in_body, overdue)
            ]
        assert server.process.wait() == 0
    assert [answer.json() for answer in answers[:3]] == [1.5, 3, 3]
    assert (answers[3].status, answers[3].json()["_tag"]) == (504, "TimedOut")
    assert {answer.headers["connection"] for answer in answers} == {"close"}


async def test_workers_share_limits_and_metrics_and_leave_no_process_behind(redis_url):
    flags = ("--workers", 2, "--redis-url", redis_url, "--public-metrics", "--no-code-mode")
    with serve(*BANK, *flags) as server:
        url, workers = server.url, workers_of(server)
        statuses = Counter()
        for resting in workers:  # So that each is sure to take its share.
            resting.suspend()
            burst = await asyncio.gather(*(call(url, "rest", "whoami", {}) for _ in range(100)))
            statuses.update(answer.status for answer in burst)
            resting.resume()
        assert (len(workers), statuses) == (2, {200: 120, 429: 80})
        counted = 'fanlight_calls_total{capability="whoami",outcome="ok",surface="rest"} 120.0'
        assert counted in (await send(url, "/-/metrics")).text

        workers[0].kill()
        await eventually(lambda: "Starting another" in server.output)
        await eventually(lambda: len(workers_of(server)) == 2)
        family = psutil.Process(server.process.pid).children(recursive=True)
        slow = request_bytes("/api/slow_write", {"seconds": 1.5})
        with begin(url, slow, source="127.0.0.2") as running:
            server.process.terminate()
            assert Answer.parse(read_to_end(running)).json() == 1.5
        assert server.process.wait() == 0
        await eventually(lambda: all(map(is_gone, family)))


async def test_sighup_drops_nothing():
    with serve(*BANK, "--no-code-mode") as server:
        with begin(server.url, request_bytes("/api/slow_write", {"seconds": 0.3})) as running:
            server.process.send_signal(signal.SIGHUP)
            assert Answer.parse(read_to_end(running)).json() == 0.3
        await eventually(lambda: "SIGHUP reloads nothing" in server.output)
        assert (await call(server.url, "rest", "add", {"a": 1, "b": 2})).json() == 3


STOPPED_AS_IT_STARTS = """
import signal, socket
from fanlight.gateway import Gateway, Settings
from fanlight.gateway.server.process import open_listener, serve

gateway, caller = Gateway(settings=Settings(port=0)), socket.socket()
listener = open_listener(gateway.settings)

def on_ready():
    caller.connect(listener.getsockname())
    caller.sendall(b"GET /llms.txt HTTP/1.1\\r\\nhost: localhost\\r\\n\\r\\n")
    signal.raise_signal(signal.SIGTERM)

serve(gateway, listener, on_ready)
print(caller.recv(12).decode())
"""


def test_a_stop_that_comes_with_the_start_answers_whoever_has_connected():
    command = [sys.executable, "-c", STOPPED_AS_IT_STARTS]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=30)
    assert done.stdout == "HTTP/1.1 200\n", done.stderr


def test_a_server_whose_terminal_closes_drains_and_ends():
    port, (terminal, screen) = free_port(), pty.openpty()
    command = [*FANLIGHT, "serve", *BANK, "--no-code-mode", "--port", str(port)]
    with subprocess.Popen(command, env=environment(), stdout=screen, stderr=screen) as process:
        try:
            os.close(screen)
            with os.fdopen(terminal, errors="replace") as shown:
                assert any("serving" in line for line in shown)
                url = f"http://127.0.0.1:{port}"
                with begin(url, request_bytes("/-/health")) as health:  # The banner is written.
                    assert Answer.parse(read_to_end(health)).status == 200
                slow = request_bytes("/api/slow_write", {"seconds": 0.3})
                running = begin(url, slow)
            process.send_signal(signal.SIGHUP)
            with running:
                assert Answer.parse(read_to_end(running)).json() == 0.3
            process.wait(30)
        finally:
            process.kill()


async def test_a_replaced_worker_has_the_first_settings_and_never_stale_upstreams(
    redis_url, tmp_path
):
    template = {"call_template_type": "text", "content": "Hello"}
    tools = [{"name": name, "tool_call_template": template} for name in ("kept", "denied")]
    manual = {"name": "m", "call_template_type": "text", "content": json.dumps({"tools": tools})}

    def write_files(deny, settings):
        manuals = [manual | {"fanlight": {"public": True, "deny": deny}}]
        (tmp_path / "u.json").write_text(json.dumps({"manual_call_templates": manuals}))
        (tmp_path / "fanlight.toml").write_text(settings)

    async def is_served(name):
        return (await call(url, "rest", name, {})).status == 200

    write_files(["denied"], 'upstreams = "u.json"\nname = "first"')
    with serve("--workers", 2, "--redis-url", redis_url, "--no-code-mode", cwd=tmp_path) as server:
        url, (dying, sibling) = server.url, workers_of(server)
        (tmp_path / "fanlight.toml").write_text("name = half an edit")
        (tmp_path / "u.json").write_text("{half an edit")
        sibling.suspend()  # So that the new worker answers.
        try:
            dying.kill()
            await eventually(lambda: "Starting another" in server.output)
            statuses = [(await call(url, "rest", n, {})).status for n in ("m_kept", "m_denied")]
            assert statuses == [404, 404]
            write_files(["kept"], "name = half an edit")
            await eventually(lambda: is_served("m_denied"))
            assert (await send(url, "/openapi.json")).json()["info"]["title"] == "first"
        finally:
            sibling.resume()


def test_workers_stop_when_their_parent_is_killed(redis_url):
    with serve(*BANK, "--workers", 2, "--redis-url", redis_url, "--no-code-mode") as server:
        workers = wait_until(lambda: len(found := workers_of(server)) == 2 and found)
        server.process.kill()
        wait_until(lambda: all(map(is_gone, workers)))


def test_a_worker_that_cannot_start_gives_its_reason_in_one_line(redis_url):
    done = run_fanlight("serve", "nowhere", "--port", 0, "--workers", 2, "--redis-url", redis_url)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "nowhere does not exist" in done.stderr


@contextmanager
def collecting():
    """Yield a trace collector's address, and the list of what it has received."""
    exports = []

    async def collector(scope, receive, send):
        if scope["type"] == "http":
            exports.append(await Request(scope, receive).body())
            await Response()(scope, receive, send)

    with serve_app(collector) as endpoint:
        yield endpoint, exports


def batches_in(exports):
    requests = map(ExportTraceServiceRequest.FromString, exports)
    return [batch for request in requests for batch in request.resource_spans]


def spans_in(exports):
    return [span for b in batches_in(exports) for scope in b.scope_spans for span in scope.spans]


async def test_a_caller_cannot_choose_whether_a_ratio_samples_its_calls():
    always, never = f"00-{'0' * 31}1-{PARENT}-01", f"00-{'f' * 32}-{PARENT}-00"
    env = {"OTEL_TRACES_SAMPLER": "traceidratio", "OTEL_TRACES_SAMPLER_ARG": "0.5"}
    with collecting() as (endpoint, exports):
        env["OTEL_EXPORTER_OTLP_ENDPOINT"] = endpoint
        with serve(*BANK, "--no-code-mode", env=env) as server:
            for chosen in [always, never] * 40:
                await call(server.url, "rest", "whoami", {}, headers={"traceparent": chosen})
    sampled = Counter(span.trace_id for span in spans_in(exports))
    assert [0 < count < 40 for count in sampled.values()] == [True, True]


@pytest.fixture(scope="module")
async def observed():
    """What a server logged, counted and exported, for calls whose arguments say `confidential`."""
    key = {"authorization": "Bearer confidential-key"}
    with collecting() as (endpoint, exports):
        env = {"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint, "FANLIGHT_API_KEYS": "confidential-key"}
        with serve(*BANK, "--log-level", "debug", env=env) as server:
            url = server.url
            for protocol in PROTOCOLS:
                await call(url, protocol, "get_account", {"owner": "confidential"}, headers=key)
                await call(url, protocol, "add", {"a": "confidential"})
                await call(url, protocol, "pay", {"name": "confidential", "cents": 1})
            await send(url, "/api/get_account?owner=confidential")
            await send(url, "/a2a/rest/tasks/confidential")
            await send(url, "/rpc", {"jsonrpc": "2.0", "id": 1, "method": "confidential"})
            await send(
                url, "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "x", "params": "confidential"}
            )
            crash = await call(url, "rest", "get_account", {"owner": "crash"})
            program = {"code": "return await tools.add({ a: 1, b: 2 }) // confidential"}
            await call(
                url, "rest", "execute", program, headers={"traceparent": f"00-{TRACE}-{PARENT}-01"}
            )
            metrics = [await send(url, "/-/metrics", headers=headers) for headers in ({}, key)]
            server.process.terminate()
            server.process.wait()
            yield {"log": server.output, "crash": crash, "metrics": metrics, "exports": exports}


async def test_no_log_metric_or_span_holds_an_argument_or_a_key(observed):
    everything = observed["log"] + observed["metrics"][1].text + repr(observed["exports"])
    assert "confidential" not in everything


async def test_a_request_id_ties_the_answer_to_its_log_lines(observed):
    request_id = observed["crash"].headers["x-request-id"]
    assert observed["crash"].json()["requestId"] == request_id
    error, request = (json.loads(n) for n in observed["log"].splitlines() if request_id in n)
    assert (error["level"], "RuntimeError" in error["exception"]) == ("error", True)
    assert request == request | {
        "level": "info",
        "method": "POST",
        "path": "/api/get_account",
        "status": 500,
        "surface": "rest",
        "caller": "ip:127.0.0.1",
    }


async def test_metrics_need_a_key_and_count_by_capability_surface_and_outcome(observed):
    refused, metrics = observed["metrics"]
    assert refused.status == 401
    assert {
        'fanlight_calls_total{capability="get_account",outcome="NoSuchAccount",surface="mcp"} 1.0',
        'fanlight_calls_total{capability="add",outcome="InvalidInput",surface="a2a"} 2.0',
        'fanlight_calls_total{capability="add",outcome="ok",surface="program"} 1.0',
        'fanlight_calls_total{capability="(unknown)",outcome="UnknownCapability",'
        'surface="rpc"} 1.0',
        'fanlight_call_seconds_count{capability="execute",surface="rest"} 1.0',
        'fanlight_requests_total{status="500",surface="rest"} 1.0',
    } <= set(metrics.text.splitlines())


async def test_spans_reach_the_collector_with_inner_calls_under_the_callers_trace(observed):
    batches, spans = batches_in(observed["exports"]), spans_in(observed["exports"])
    service = {a.key: a.value.string_value for a in batches[0].resource.attributes}["service.name"]
    inner, outer = (span for span in spans if span.trace_id.hex() == TRACE)
    assert (service, outer.name, inner.name) == ("bank", "call execute", "call add")
    assert (outer.parent_span_id.hex(), inner.parent_span_id) == (PARENT, outer.span_id)
    assert {span.status.message for span in spans if span.name == "call pay"} == {
        "ApprovalRequired"
    }
