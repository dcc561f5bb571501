import json
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from fanlight.capabilities import capability
from support import studio
from support.servers import serve_app
from support.studio import ANN, BOB

from .wire import as_holder, mcp_request


@pytest.fixture
def refund(http, urls, log):
    def refund(key=None, token=None, url=urls[1], **changes):
        headers = as_holder(key) | ({"approval-token": token} if token else {})
        arguments = {"log": str(log), "cents": 5} | changes
        return http.post(f"{url}/api/refund", json=arguments, headers=headers)

    return refund


def test_only_a_post_confirms_and_only_that_callers_identical_call_once(http, urls, refund, log):
    page = refund(ANN, url=urls[0]).json()["approvalUrl"]
    shown = http.get(page, headers=as_holder(ANN))
    assert "Refund 5 cents?" in shown.text
    assert "frame-ancestors 'none'" in shown.headers["content-security-policy"]
    assert (http.put(page).status_code, refund(ANN).status_code) == (405, 428)

    assert "Confirmed" in http.post(page, headers=as_holder(ANN)).text
    assert log.read_text() == ""
    others = refund(), refund(BOB), refund(ANN, cents=6)
    assert [reply.status_code for reply in others] == [428] * 3
    with ThreadPoolExecutor(20) as pool:
        statuses = sorted(reply.status_code for reply in pool.map(refund, [ANN] * 20))
    assert (statuses, log.read_text()) == ([200] + [428] * 19, "refund 5\n")
    assert "the agent has made the call" in http.post(page, headers=as_holder(ANN)).text
    assert refund(ANN).status_code == 428


def test_only_the_caller_sees_or_answers_a_key_holders_page(http, refund):
    page = refund(ANN).json()["approvalUrl"]
    for key, status in (None, 401), (BOB, 403):
        for url in page, f"{page}?decline":
            for method in "GET", "POST":
                reply = http.request(method, url, headers=as_holder(key))
                assert (reply.status_code, "Refund" in reply.text) == (status, False)
    assert refund(ANN).status_code == 428
    assert "Confirm this call" in http.get(page, headers=as_holder(ANN)).text


@pytest.mark.parametrize(
    ("first", "title", "status"),
    [("?utm_source=x", "Confirmed", 200), ("?decline", "Declined", 403)],
)
def test_the_first_answer_stands_and_each_later_visit_says_so(http, refund, first, title, status):
    page = refund().json()["approvalUrl"]
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(http.post, [page + first] * 4))
    replies += [http.post(page), http.post(f"{page}?decline"), http.get(page)]
    assert {(r.status_code, f"<h1>{title}</h1>" in r.text) for r in replies} == {(200, True)}
    assert [refund().status_code, http.post(page).status_code, refund().status_code] == [
        status,
        200,
        428,
    ]


def test_another_callers_token_is_refused_in_the_same_words_and_is_not_spent(http, refund, log):
    token, program = refund(ANN).json()["approvalToken"], studio.two_refunds(log)
    denials = {refund(BOB, said).json()["message"] for said in (token, f"no:{token}", "made-up")}
    [denial] = denials
    assert "not issued to this caller" in denial
    assert refund(ANN, token).status_code == 200

    def execute(key, token=None):
        headers = as_holder(key) | ({"approval-token": token} if token else {})
        return http.post("/api/execute", json=program, headers=headers).json()

    token = execute(ANN)["approvalToken"]
    assert "not issued to this caller" in execute(BOB, f"no:{token}")["message"]
    assert execute(ANN, token)["prompt"] == "Refund 7 cents?"


def test_a_number_is_shown_and_approved_to_its_last_digit(http, log):
    def send(digit, **headers):
        body = f'{{"log": "{log}", "cents": 1234567890.00000000000{digit}}}'
        headers["content-type"] = "application/json"
        return http.post(f"{url}/api/pay", content=body, headers=headers)

    @capability(approval="Pay?")
    def pay(log: str, cents: Decimal) -> None: ...

    with serve_app(studio.build(pay, no_code_mode=True)) as url:
        asked = send(1)
        assert "1234567890.000000000001" in asked.text
        assert "1234567890.000000000001" in http.get(asked.json()["approvalUrl"]).text
        token = {"approval-token": asked.json()["approvalToken"]}
        assert [send(digit, **token).status_code for digit in (2, 1)] == [403, 200]


def test_a_page_and_its_token_are_one_approval(http, refund, log):
    asked = refund().json()
    http.post(asked["approvalUrl"])
    assert refund(token=asked["approvalToken"]).status_code == 200
    asked = refund().json()
    assert refund(token=asked["approvalToken"]).status_code == 200
    assert "answered elsewhere" in http.post(asked["approvalUrl"]).text
    assert refund().status_code == 428
    assert log.read_text() == "refund 5\n" * 2


def test_a_no_on_the_page_or_in_the_header_cannot_become_a_yes(http, refund, log):
    asked = refund().json()
    assert "Declined" in http.post(asked["approvalUrl"] + "?decline").text
    assert [refund(token=asked["approvalToken"]).status_code, refund().status_code] == [403, 403]
    token = refund().json()["approvalToken"]
    assert [refund(token=said).status_code for said in (f"no:{token}", token)] == [403, 403]
    assert log.read_text() == ""


@pytest.mark.parametrize("sent", [{"sec-fetch-site": "same-site"}, {"origin": "http://a.example"}])
def test_another_sites_page_cannot_answer(http, refund, sent):
    page = refund().json()["approvalUrl"]
    assert (http.post(page, headers=sent).status_code, refund().status_code) == (403, 428)


def test_the_input_is_shown_as_text_with_nothing_hidden(http, refund):
    shown = http.get(refund(reason="<b>é\u202e\u3164$caller").json()["approvalUrl"]).text
    assert "&lt;b&gt;é\\u202e\\u3164$caller" in shown


def test_a_private_gateways_page_needs_its_caller_and_stays_out_of_the_log(http, refund, caplog):
    with (
        serve_app(studio.build(private=True, no_code_mode=True)) as url,
        caplog.at_level("INFO", "fanlight"),
    ):
        page = refund(ANN, url=url).json()["approvalUrl"]
        for key, statuses in (None, (401, 428)), (ANN, (200, 200)):
            answer = http.post(page, headers=as_holder(key))
            assert (answer.status_code, refund(ANN, url=url).status_code) == statuses
    lines = [str(vars(record)) for record in caplog.records if record.name.startswith("fanlight")]
    assert any("/-/approve/{id}" in line for line in lines)
    assert not any(page[-32:] in line for line in lines)


def test_a_chat_client_takes_a_program_through_its_pauses_with_no_token(http, urls, log):
    call = {"name": "execute", "arguments": studio.two_refunds(log)}

    def send(url):
        reply = http.post(f"{url}/mcp", **mcp_request("tools/call", call, version="2025-06-18"))
        return json.loads(reply.json()["result"]["content"][0]["text"])

    asked = send(urls[0])
    # The model did not wait for the person, which must not start the program again.
    assert (send(urls[1]), log.read_text()) == (asked, "before\n")
    shown = http.get(asked["approvalUrl"]).text
    assert ("paused program" in shown, "reason" in shown, "approvalToken" in asked) == (1, 1, 0)
    http.post(asked["approvalUrl"] + "?decline")
    http.post(send(urls[1])["approvalUrl"])
    assert send(urls[0])["result"] == ["ApprovalDenied", 7]
    assert log.read_text() == "before\nrefund 7\nafter\n"
