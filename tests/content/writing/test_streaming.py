"""A written answer arrives as it is written, over A2A and on the site."""

import json
import threading

import httpx2
import pytest
from playwright.sync_api import expect

from support.browser import assert_accessible, visiting
from support.models import BREAK
from support.servers import serve

QUESTION = "How do I open the lid?"


@pytest.fixture(scope="module")
def url(_model_server, folder):
    with serve(folder, "--model", "scripted", "--model-url", _model_server.url) as served:
        yield served.url


def updates(url, go_on):
    """Yield each update of the artifact. The model goes on only once the first has arrived."""
    message = {"messageId": "1", "role": "ROLE_USER", "parts": [{"text": QUESTION}]}
    request = {"jsonrpc": "2.0", "id": 1, "method": "SendStreamingMessage"}
    with httpx2.stream("POST", f"{url}/a2a", json=request | {"params": {"message": message}}) as r:
        for line in filter(None, r.iter_lines()):
            if update := json.loads(line.removeprefix("data: "))["result"].get("artifactUpdate"):
                yield update.get("append", False), update["artifact"]["parts"]
                go_on.set()


def test_a2a_gets_checked_sentences_that_add_up_to_the_answer(url, model):
    go_on = threading.Event()
    model.reset(["Well. Press it [1]. See <b>[x](http://oth", go_on, "er.example) [2]."])
    first, *later = updates(url, go_on)
    assert first == (False, [{"text": "Well. Press it [1]."}])
    assert all(append for append, _ in later)
    text = "".join(parts[0]["text"] for _, parts in (first, *later))
    assert text == later[-1][1][1]["data"]["answer"]
    assert text.startswith("Well. Press it [1]. See &lt;b>x [2].\n\n[1] Lid")


def test_quotes_take_the_place_of_a_stream_that_breaks(url, model):
    go_on = threading.Event()
    model.reset(["Press it [1]. Then", go_on, BREAK])
    _, (append, (text, data)) = updates(url, go_on)
    assert (append, data["data"]["written"], text["text"][:7]) == (False, False, "[1] Lid")


def test_the_site_shows_the_text_as_it_grows_and_then_its_sources(url, model, browser):
    go_on = threading.Event()
    markup = '<img src="https://other.example/x" onerror="alert(1)"> ![a](https://other.example)'
    model.reset(["Press **the latch** [1]. And", go_on, f" rinse it [2]. {markup}"])
    with visiting(browser, url, "/lid") as page:
        page.keyboard.press("/")
        page.keyboard.insert_text(QUESTION)
        page.keyboard.press("Enter")
        expect(page.locator(".written")).to_have_text("Press the latch [1].")
        go_on.set()
        expect(page.get_by_role("status")).to_contain_text("Written by a model from 2 passages")
        expect(page.locator(".quote .result-title")).to_have_text(["[1] Lid", "[2] Care Seal"])
        assert page.locator(".written :is(img, a)").count() == 0
        assert_accessible(page)

        model.reset(["I cannot cite anything."])
        page.get_by_role("searchbox").fill("How do I open the lid of a Zorblax?")
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_contain_text("The docs may not answer this.")
        expect(page.locator(".doubtful .quote").first).to_be_visible()
