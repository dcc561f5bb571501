"""The playground makes each call once, and says what became of it."""

import asyncio
import threading
from typing import Annotated

import pytest
from playwright.sync_api import expect
from pydantic import Field

from fanlight.capabilities import Context, Failure, capability, confirm_with_caller, inject
from fanlight.gateway import Gateway, Settings
from support.browser import assert_accessible, visiting
from support.servers import serve_app
from support.waiting import wait_until

BIG = 1234567890123456789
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


@pytest.fixture(scope="module")
def press():
    gateway = Gateway(
        capabilities=[stamp, shred, bind, jam, count],
        approver=confirm_with_caller,
        settings=Settings(request_limit="5000/minute", execute_limit="200/minute"),
    )
    with serve_app(gateway) as url:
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
    assert_accessible(page)
    gate.set()
    expect(outcome.locator("code")).to_have_text('"shredded"')
    assert ran == ["shred"]


def test_an_answer_that_is_over_the_limit_can_be_given_again(page):
    form, call, _ = open_form(page, "bind")
    call.click()
    form.get_by_role("button", name="Approve").click()
    expect(form.locator(".status strong")).to_have_text(["RateLimited", "Approval needed"])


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
    editor = page.locator(".editor")
    code = f"await tools.shred({{}});\nawait tools.shred({{}}).catch(() => 0);\nreturn {BIG}n;"
    editor.get_by_label("Program").fill(code)
    editor.get_by_role("button", name="Run").click()
    approve = editor.get_by_role("button", name="Approve")
    approve.click()
    expect(editor.locator(".outcome")).to_contain_text("Approved: Shred it?Paused for approval")
    approve.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert_accessible(page)
    editor.get_by_role("button", name="Decline").click()
    expect(editor.locator('[data-panel="Result"]')).to_contain_text(str(BIG))
    expect(editor.locator(".aside")).to_have_text(["Approved: Shred it?", "Declined: Shred it?"])
    assert ran == ["shred"]
