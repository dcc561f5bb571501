import time

import pytest

from support.waiting import wait_until

from . import shop
from .peer import Peer, call, failure, output, params, state, talk_to


def ask(peer, order):
    return peer.send(call("refund", order_id=order, cents=5))


def test_a_gated_call_asks_first_and_keeps_its_token_to_itself(peer, order):
    asked = ask(peer, order)
    text, data = asked["status"]["message"]["parts"]
    assert state(asked) == "INPUT_REQUIRED"
    assert text["text"].startswith(f'Refund 5 cents on {order}? Reply "yes"')
    fields = {"_tag", "message", "prompt", "approvalUrl", "capability", "input"}
    assert data["data"].keys() == fields
    assert peer.get(asked) == asked
    assert shop.events[order] == 0


@pytest.mark.parametrize("yes", ["yes", " Yes. ", "APPROVE", {"data": {"confirm": True}}])
def test_a_plain_yes_runs_the_call(peer, order, yes):
    asked = ask(peer, order)
    done = peer.send(yes, task=asked)
    assert (done["id"], output(done), shop.events[order]) == (asked["id"], {"refunded": 5}, 1)
    assert [m["role"] for m in done["history"]] == ["ROLE_USER", "ROLE_AGENT", "ROLE_USER"]


@pytest.mark.parametrize(
    "reply",
    [
        ["no"],
        [""],
        ["yes, but only half"],
        ["yes?"],
        ["yes", "no"],
        [{"data": {}}],
        [{"data": {"confirm": "false"}}],
        [{"data": {"confirm": 1}}],
        [{"data": {"confirm": True, "cents": 500}}],
    ],
)
def test_anything_else_declines_for_good(peer, order, reply):
    asked = ask(peer, order)
    assert failure(peer.send(*reply, task=asked))["_tag"] == "ApprovalDenied"
    assert peer.error("SendMessage", params("yes", task=asked))["code"] == -32004
    assert shop.events[order] == 0


def test_a_yes_with_altered_input_runs_nothing(peer, order):
    altered = call("refund", order_id=order, cents=500)
    assert failure(peer.send("yes", altered, task=ask(peer, order)))["_tag"] == "ApprovalDenied"
    assert shop.events[order] == 0


def test_a_replayed_yes_runs_nothing_and_leaves_the_task_alone(peer, order):
    asked = ask(peer, order)
    done = peer.send("yes", task=asked)
    assert peer.error("SendMessage", params("yes", task=asked))["code"] == -32004
    assert (peer.get(asked), shop.events[order]) == (done, 1)


def test_a_canceled_task_cannot_be_confirmed(peer, order):
    asked = ask(peer, order)
    assert state(peer.cancel(asked)) == "CANCELED"
    assert peer.error("SendMessage", params("yes", task=asked))["code"] == -32004
    assert shop.events[order] == 0


def test_an_expired_approval_runs_nothing(order):
    with talk_to(shop.build(approval_seconds=0.05)) as peer:
        asked, expiry = ask(peer, order), time.time() + 0.06
        wait_until(lambda: time.time() > expiry)
        assert "has expired" in failure(peer.send("yes", task=asked))["message"]
    assert shop.events[order] == 0


def test_without_an_approver_the_call_is_denied(order):
    with talk_to(shop.build(approver=None)) as peer:
        assert failure(ask(peer, order))["_tag"] == "ApprovalDenied"
    assert shop.events[order] == 0


def test_only_the_key_holder_who_was_asked_can_answer(peer, order):
    ann, bob = Peer(peer.url, "the-long-key-of-ann"), Peer(peer.url, "the-long-key-of-bob")
    asked = ask(ann, order)
    for other in bob, peer:
        assert other.error("SendMessage", params("yes", task=asked))["code"] == -32001
    assert shop.events[order] == 0
    assert state(ann.send("yes", task=asked)) == "COMPLETED"


def test_a_reply_in_another_context_is_refused_and_does_not_count(peer, order):
    asked = ask(peer, order)
    stray = params("yes", task=asked)
    stray["message"]["contextId"] = "another"
    assert peer.error("SendMessage", stray)["code"] == -32602
    assert state(peer.send("yes", task=asked)) == "COMPLETED"


def test_a_rate_limited_yes_can_be_sent_again():
    # The question itself takes this second's one call.
    with talk_to(shop.build(api_keys=[f"a-long-key-number-{n}" for n in range(9)])) as anyone:
        for n in range(9):  # On a stalled machine the second may pass; try another caller.
            peer = Peer(anyone.url, f"a-long-key-number-{n}")
            asked = peer.send(call("ring"))
            if peer.rpc("SendMessage", params("yes", task=asked)).status_code == 429:
                break
        assert state(peer.get(asked)) == "INPUT_REQUIRED"
        wait_until(lambda: peer.rpc("SendMessage", params("yes", task=asked)).status_code == 200)
        assert output(peer.get(asked)) == {"result": "rung"}


def test_streams_ask_and_confirm(peer, order):
    first = params(call("refund", order_id=order, cents=5))
    with peer.stream("SendStreamingMessage", first) as events:
        opened, asked = events
    assert state(asked["statusUpdate"]) == "INPUT_REQUIRED"
    with peer.stream("SendStreamingMessage", params("yes", task=opened["task"])) as events:
        *_, last = events
    assert (state(last["statusUpdate"]), shop.events[order]) == ("COMPLETED", 1)
