import json
import logging
import os
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from fanlight.capabilities import InvalidInput
from fanlight.gateway.observability import audit
from support.servers import serve
from support.waiting import wait_until

from . import desk
from .desk import bearer


def records_in(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def test_each_call_leaves_one_record_inner_and_refused_ones_too(connect, tmp_path, caplog):
    caplog.set_level(logging.INFO, "fanlight.requests")
    http = connect(desk.build(audit_log=(file := tmp_path / "audit.jsonl")))
    reply = http.post("/api/execute", json={"code": "await tools.opening_hours({}) // private"})
    http.get("/api/read_ticket")
    inner, outer, refused = records_in(file)
    assert outer.pop("time").endswith("Z")
    assert outer.pop("duration_ms") >= inner["duration_ms"]
    assert outer == {
        **dict.fromkeys(("approver", "email", "upstream")),
        "version": 1,
        "request_id": reply.headers["x-request-id"],
        "call_id": inner["parent"],
        "parent": None,
        "caller": "ip:127.0.0.1",
        "surface": "rest",
        "capability": "execute",
        "outcome": "ok",
        "approval": None,
    }
    assert (inner["surface"], inner["request_id"]) == ("program", outer["request_id"])
    assert (refused["capability"], refused["outcome"]) == ("read_ticket", "Unauthorized")
    wait_until(lambda: "401 read_ticket Unauthorized" in caplog.text)


def test_an_approval_is_recorded_and_no_token_is(connect, issuer, tmp_path):
    file, token = tmp_path / "audit.jsonl", issuer.token()
    access = {"oauth_issuer": issuer.url, "oauth_audience": "desk", "no_code_mode": True}
    http = connect(desk.build(audit_log=file, audit_inputs=True, **access))
    sent = {"cents": 5, "note": f"see {token}", "access_token": "opaque"}
    approval = http.post("/api/refund", json=sent, headers=bearer(token)).json()["approvalToken"]
    for _ in range(2):
        http.post("/api/refund", json=sent, headers=bearer(token) | {"approval-token": approval})
    assert [(record["approval"], record["outcome"]) for record in records_in(file)] == [
        ("asked", "ApprovalRequired"),
        ("confirmed", "started"),
        ("confirmed", "ok"),
        ("denied", "ApprovalDenied"),
    ]
    shown = {"cents": 5, "note": "see [redacted]", "access_token": "[redacted]"}
    assert records_in(file)[1]["input"] == shown
    assert approval not in file.read_text()


async def test_an_async_auditor_gets_every_record_before_the_gateway_closes():
    records = []

    async def keep(record):
        records.append(record)

    async def approve(request):
        return True

    async with desk.build(auditor=keep, approver=approve, no_code_mode=True) as gateway:
        await gateway.call("refund", {"cents": 5})
    assert [(r["caller"], r["approval"]) for r in records] == [("operator", "approved")]


def test_a_failing_auditor_fails_no_call_and_shows_in_the_health(connect, caplog):
    http = connect(desk.build(auditor=lambda record: 1 / 0, no_code_mode=True))
    assert [http.get("/api/opening_hours").status_code for _ in range(2)] == [200, 200]
    assert http.get("/-/health").json()["reasons"] == ["Calls are not being audited."]
    assert caplog.messages.count("Calls are not being audited.") == 1


async def test_the_file_can_be_rotated(tmp_path, monkeypatch):
    monkeypatch.setattr(audit, "_REOPEN_SECONDS", 0)
    async with desk.build(audit_log=(file := tmp_path / "a"), no_code_mode=True) as gateway:
        await gateway.call("opening_hours")
        older = file.rename(tmp_path / "a.1")
        await gateway.call("opening_hours")
    assert [len(records_in(each)) for each in (older, file)] == [1, 1]


def test_writes_that_a_kill_cuts_short_are_on_record(tmp_path):
    file = tmp_path / "audit.jsonl"
    flags = ("--app", "support.bank:gateway", "--no-code-mode", "--audit-log", file)
    with serve(*flags, "--audit-inputs") as server, ThreadPoolExecutor() as pool:
        url = f"{server.url}/api"
        calls = [
            pool.submit(httpx.post, f"{url}/{name}", json={"seconds": 60}, timeout=30)
            for name in ("slow_read", "slow_write", "slow_write", "slow_write")
        ]
        wait_until(lambda: len(httpx.get(f"{url}/events").json()) == len(calls))
        server.process.kill()
    cut = [record for record in records_in(file) if record["capability"] != "events"]
    assert len({record["call_id"] for record in cut}) == 3
    assert [(r["version"], r["capability"], r["outcome"], r["input"]) for r in cut] == [
        (2, "slow_write", "started", {"seconds": 60})
    ] * 3


async def test_a_torn_line_harms_no_other(tmp_path, monkeypatch):
    (file := tmp_path / "audit.jsonl").write_text('{"left by a crash')
    async with desk.build(audit_log=file, no_code_mode=True) as gateway:
        await gateway.call("opening_hours")
        with monkeypatch.context() as full_disk:
            write = os.write
            full_disk.setattr(os, "write", lambda file, data: write(file, data[:9]))
            await gateway.call("opening_hours")
        await gateway.call("opening_hours")
    crashed, first, short, second = file.read_text().splitlines()
    assert (crashed, short) == ('{"left by a crash', '{"version')
    assert [json.loads(line)["outcome"] for line in (first, second)] == ["ok", "ok"]


async def test_inputs_hold_no_secret_field_and_none_of_our_own_secrets(tmp_path):
    key, secret, upstreams = "the-key-of-the-desk", "it-signs-the-tokens", "an-upstreams-own"
    manual = {"name": "m", "call_template_type": "text", "content": '{"tools": []}'}
    config = {"variables": {"m_TOKEN": upstreams}, "manual_call_templates": [manual]}
    (path := tmp_path / "upstreams.json").write_text(json.dumps(config))
    pem = "-----BEGIN EC PRIVATE KEY-----\nMHcCAQEE\n-----END EC PRIVATE KEY-----"
    named = ("private_key", "accessKey", "ssh-key", "passphrase", "credentials", "pwd", "PIN")
    plain = {"key": "colour", "sort_key": "name", "max_tokens": 5, "monkey": "yes"}
    values = [f"use {value}." for value in (key, secret, upstreams, pem)]
    records = []
    own = {"api_keys": [key], "secret": secret, "upstreams": path, "no_code_mode": True}
    async with desk.build(auditor=records.append, audit_inputs=True, **own) as gateway:
        with pytest.raises(InvalidInput):
            await gateway.call("refund", {"a": dict.fromkeys(named, "x"), key: values} | plain)
    assert records[0]["input"] == plain | {
        "a": dict.fromkeys(named, "[redacted]"),
        "[redacted]": ["use [redacted]."] * 4,
    }
