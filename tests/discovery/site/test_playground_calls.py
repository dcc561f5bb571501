"""The playground makes each call once, and says what became of it."""

import asyncio
import threading
from functools import partial
from typing import Annotated

import httpx
import pytest
from playwright.sync_api import expect
from pydantic import Field

from fanlight.capabilities import Busy, Context, Failure, capability, confirm_with_caller, inject
from fanlight.gateway import Gateway, Settings
from support.browser import assert_accessible, assert_accessible_in_both_themes, visiting
from support.servers import serve_app
from support.waiting import wait_until

BIG = 1234567890123456789
ANN, BOB = "the-long-key-of-ann", "the-long-key-of-bob"
post = partial(httpx.post, verify=False)  # Loading certificates takes longer than a call.
ran, gate = [], threading.Event()


class Jammed(Failure):
    """The press <b>jammed</b>."""

    logs: str
    tool_calls: Annotated[int, Field(alias="toolCalls")]


@capability()
def stamp() -> int:
    """Stamp a sheet."""
    ran.append("stamp")
    return len(ran)


@capability(approval="Shred it?", sandbox=True)
def shred() -> str:
    """Shred a sheet."""
    ran.append("shred")
    gate.wait(30)
    return "shredded"


@capability(approval="Bind it?", limit="1/hour")
def bind() -> None:
    """Bind the sheets."""


@capability(sandbox=True)
def dry() -> None:
    """Dry a sheet."""
    ran.append("dry")
    gate.wait(30)


@capability(approval="Fold \u202e{sheet}?", sandbox=True)
def fold(sheet: str = "a\u3164") -> str:
    """Fold a \u2066sheet. ⚠️"""
    ran.append(sheet)
    if sheet == "damp":
        raise Busy("It is still damp.", retry_after=1)
    return sheet


@capability(approval="Print it?", approvers=["editor"], sandbox=True)
def publish() -> None:
    """Print the book."""
    ran.append("publish")


@capability(raises=[Jammed])
def jam() -> None:
    """Jam the press."""
    raise Jammed(logs="tray 2", tool_calls=BIG)


@capability(read_only=True)
async def count(*, context: Context = inject()) -> None:
    """Count the sheets."""
    context.progress(BIG, BIG + 1, "counting")
    try:
        await asyncio.Event().wait()
    finally:
        ran.append("stopped")


def build(**settings):
    limits = {"request_limit": "5000/minute", "execute_limit": "200/minute"}
    return Gateway(
        capabilities=[stamp, shred, bind, dry, fold, publish, jam, count],
        approver=confirm_with_caller,
        settings=Settings(api_keys=[ANN, BOB], **limits, **settings),
    )


@pytest.fixture(scope="module")
def press():
    with serve_app(build()) as url:
        yield url


@pytest.fixture
def page(browser, press):
    ran.clear()
    gate.clear()
    with visiting(
        browser, press, "/-/playground", expected_error="Failed to load resource"
    ) as page:
        yield page
    gate.set()


def open_form(page, name):
    form = page.locator(f"#try-{name}")
    form.locator("summary").click()
    return form, form.get_by_role("button", name="Call"), form.locator(".outcome")


def run(page, code):
    editor = page.locator(".editor")
    editor.get_by_label("Program").fill(code)
    editor.get_by_role("button", name="Run").click()
    return editor.locator(".outcome")


def test_a_double_click_or_a_held_key_makes_one_call(page):
    form, call, outcome = open_form(page, "stamp")
    call.click()
    expect(outcome.locator("code")).to_have_text("1")
    page.mouse.down(click_count=2)  # The second half of a double click, after the reply.
    page.mouse.up(click_count=2)
    page.keyboard.down("Enter")
    expect(outcome.locator("code")).to_have_text("2")
    page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    form.evaluate("row => { for (const _ of [1, 2]) row.querySelector('form').requestSubmit() }")
    expect(outcome.locator("code")).to_have_text("3")
    assert ran == ["stamp"] * 3


def test_cancel_does_nothing_before_approval_and_is_too_late_after(page):
    form, call, outcome = open_form(page, "shred")
    call.click()
    with page.expect_response(lambda reply: "approval-token" in reply.request.headers) as spent:
        form.get_by_role("button", name="Cancel").click()
    expect(outcome).to_have_text("Cancelled Nothing was done.")
    assert (spent.value.json()["error"]["data"]["_tag"], ran) == ("ApprovalDenied", [])

    call.click()
    form.get_by_role("button", name="Approve").click()
    wait_until(lambda: ran)
    form.get_by_role("button", name="Cancel").click()
    expect(outcome).to_contain_text("Too late")
    gate.set()
    expect(outcome.locator("code")).to_have_text('"shredded"')
    assert ran == ["shred"]


def test_an_answer_that_is_refused_can_be_given_again_unless_the_call_has_begun(page):
    form, call, _ = open_form(page, "bind")
    call.click()
    form.get_by_role("button", name="Approve").click()
    expect(form.locator(".status strong")).to_have_text(["RateLimited", "Approval needed"])
    assert_accessible_in_both_themes(page)

    form, call, _ = open_form(page, "fold")
    form.get_by_label("sheet").fill("damp")
    call.click()
    form.get_by_role("button", name="Approve").click()
    expect(form.locator(".status")).to_have_text(["Busy It is still damp."])


def test_a_reply_that_is_lost_or_not_the_gateway_s_may_have_run(page):
    _, call, outcome = open_form(page, "stamp")
    stream = 'event: progress\ndata: {"done": 1, "total": 2, "message": null}\n\nevent: result\nda'
    for reply, cause in [
        (None, "The connection failed."),
        ({"status": 502, "content_type": "text/html", "body": "<h1>Bad</h1>"}, "status 502"),
        ({"status": 504, "json": {"error": {"message": "Timeout"}}}, "status 504"),
        ({"content_type": "application/json", "body": '{"jsonrpc": "2.0", "res'}, "status 200"),
        ({"content_type": "text/event-stream", "body": stream}, "cut short"),
    ]:

        def proxy(route, _request, reply=reply):
            route.fetch()
            return route.fulfill(**reply) if reply else route.abort()

        page.route("**/rpc", proxy, times=1)
        call.click()
        expect(outcome).to_contain_text(cause)
        expect(outcome).to_contain_text("it may have run")
    expect(outcome).to_contain_text("The last report was 1 of 2")
    assert ran == ["stamp"] * 5


def test_a_request_that_the_browser_repeats_runs_once(page):
    _, call, outcome = open_form(page, "stamp")
    page.route("**/rpc", lambda route: route.fetch() and route.continue_())
    call.click()
    expect(outcome).to_contain_text("The connection dropped. The call was sent, so it may have run")
    assert ran == ["stamp"]


def test_an_approval_repeated_to_another_replica_is_not_shown_as_a_plain_refusal(page):
    def first_elsewhere(route, request):
        route.fetch(headers=request.headers | {"fanlight-attempt": ""})
        route.continue_()

    gate.set()
    form, call, outcome = open_form(page, "shred")
    call.click()
    expect(outcome).to_contain_text("Approval needed")
    page.route("**/rpc", first_elsewhere)
    form.get_by_role("button", name="Approve").click()
    expect(outcome).to_contain_text("the first may have run")
    assert ran == ["shred"]


def test_a_failure_is_shown_whatever_its_fields_are_called(page):
    _, call, outcome = open_form(page, "jam")
    call.click()
    expect(outcome.locator(".status")).to_have_text("Jammed The press <b>jammed</b>.")
    expect(outcome.locator("code")).to_have_text(f'{{ "logs": "tray 2", "toolCalls": {BIG} }}')


def test_progress_is_exact_and_a_call_that_reads_can_be_stopped(page):
    form, call, outcome = open_form(page, "count")
    call.click()
    expect(outcome).to_contain_text(f"{BIG:,} of {BIG + 1:,}: counting")
    assert_accessible(page)
    form.get_by_role("button", name="Cancel").click()
    expect(outcome).to_contain_text("Stopped")
    assert wait_until(lambda: ran) == ["stopped"]


def test_a_double_click_answers_one_of_a_program_s_pauses(page):
    gate.set()
    second = "await tools.fold({ sheet: 'b' }).catch(() => 0);"
    outcome = run(page, f"await tools.shred({{}});\n{second}\nreturn {BIG}n;")
    approve = outcome.get_by_role("button", name="Approve")
    approve.click()
    expect(outcome.locator('[data-panel="Input of fold"] code')).to_have_text('{ "sheet": "b" }')
    approve.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert_accessible_in_both_themes(page)
    outcome.get_by_role("button", name="Decline").click()
    expect(outcome.locator('[data-panel="Result"]')).to_contain_text(str(BIG))
    answers = ["Approved: shred {}", 'Declined: fold {"sheet":"b"}']
    expect(outcome.locator(".aside")).to_have_text(answers)
    assert ran == ["shred"]


def test_a_program_that_is_cancelled_in_a_write_shows_how_that_ended(page):
    outcome = run(page, "await tools.dry({}); await tools.dry({});")
    wait_until(lambda: ran)
    outcome.get_by_role("button", name="Cancel").click()
    expect(outcome.locator(".status strong")).to_have_text(["Working", "Stopping"])
    gate.set()
    expect(outcome.locator(".status")).to_have_text(["Stopped after 1 tool call."])
    expect(outcome.locator("code")).to_have_text("dry: ok")
    assert ran == ["dry"]


def test_a_pause_follows_an_answer_from_elsewhere_and_the_next_run_is_new(page, press):
    code = "return await tools.fold({ sheet: 'c' }).catch((error) => error._tag);"
    page.clock.install()
    for query, answer, result in ("?decline", "Declined", "ApprovalDenied"), ("", "Approved", "c"):
        outcome = run(page, code)
        post(outcome.get_by_role("link").get_attribute("href") + query)
        page.clock.fast_forward(1000)
        expect(outcome.locator('[data-panel="Result"] code')).to_have_text(f'"{result}"')
        expect(outcome.locator(".aside")).to_have_text(
            f'{answer} on its page: fold {{"sheet":"c"}}'
        )

    expect(run(page, code)).to_contain_text("Paused for approval")
    same = {"code": code, "language": "javascript", "pause": True}
    asked = post(f"{press}/api/execute", json=same).json()
    assert (asked["capability"], asked["input"]) == ("fold", {"sheet": "c"})
    post(f"{press}/api/execute", json=same, headers={"approval-token": asked["approvalToken"]})
    page.clock.fast_forward(1000)
    expect(outcome.locator(".status strong")).to_have_text(["No longer waiting"])
    assert ran == ["c", "c"]


def test_a_call_that_was_declined_on_its_page_is_not_approved_and_the_next_is_asked(page):
    form, call, outcome = open_form(page, "shred")
    page.clock.install()
    page.clock.pause_at("2100-01-01")  # So that the button comes before the page's next look.
    with page.expect_response("**/rpc") as asked:
        call.click()
    post(asked.value.json()["error"]["data"]["approvalUrl"] + "?decline")
    form.get_by_role("button", name="Approve").click()
    expect(outcome).to_have_text("Declined on its page Nothing was done.")
    call.click()
    expect(outcome.locator(".status")).to_have_text("Approval needed Shred it?")
    assert ran == []


def test_a_pause_that_expires_says_so_and_the_next_run_is_new(browser):
    with (
        serve_app(build(approval_seconds=0.5)) as url,
        visiting(browser, url, "/-/playground") as page,
    ):
        outcome = run(page, "await tools.fold({});")
        expect(outcome.locator(".status strong")).to_have_text(["Expired"])
        with page.expect_response("**/rpc") as reply:
            run(page, "await tools.fold({});")
        assert reply.value.json()["error"]["data"]["_tag"] == "ApprovalRequired"


def test_a_call_and_a_program_wait_for_an_approver_and_run_once(page, press):
    def call_as(key, name, **input):
        headers = {"authorization": f"Bearer {key}"}
        return post(f"{press}/api/{name}", json=input, headers=headers).json()

    def approve(outcome):
        expect(outcome.locator(".status")).to_have_text("Waiting for an approver Print it?")
        expect(outcome.locator('[data-panel="Input of publish"] code')).to_have_text("{}")
        [request] = call_as(BOB, "listApprovals")["approvals"]
        call_as(BOB, "answerApproval", id=request["id"], allow=True)
        return outcome.get_by_role("button", name="Go on if answered")

    gate.set()
    page.get_by_placeholder("API key").fill(ANN)
    page.keyboard.press("Enter")
    expect(page.locator(".key")).to_contain_text("Using your key")
    _, call, outcome = open_form(page, "publish")
    call.click()
    approve(outcome).click()
    expect(outcome.locator(".status strong")).to_have_text("Done")

    code = "await tools.dry({}); await tools.publish({});"
    outcome = run(page, code)
    outcome.get_by_role("button", name="Go on if answered").click()
    approve(outcome).click()
    expect(outcome.locator('[data-panel="Tool calls"] code')).to_have_text("dry: ok publish: ok")

    go_on = approve(run(page, code))
    call_as(ANN, "execute", code=code, language="javascript", pause=True)  # As another tab would.
    go_on.click()
    expect(outcome).to_contain_text("This request ran nothing.")
    assert ran == ["publish", *["dry", "publish"] * 2]


def test_characters_that_hide_or_reorder_text_are_spelled_out(page):
    form, call, outcome = open_form(page, "fold")
    expect(form.locator(".about")).to_have_text(r"Fold a \u2066sheet. ⚠️")
    expect(form.get_by_label("sheet")).to_have_attribute("placeholder", r"Default: a\u3164")
    call.click()
    expect(outcome.locator(".status")).to_have_text(r"Approval needed Fold \u202ea\u3164?")
    form.get_by_role("button", name="Approve").click()
    expect(outcome.locator('[data-panel="Result"] code')).to_have_text(r'"a\u3164"')
    logs = run(page, "console.log('\U000e0041')").locator('[data-panel="Logs"] code')
    expect(logs).to_have_text(r"\udb40\udc41")
