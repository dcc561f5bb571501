"""With several sources, a question is answered from the right one."""

import httpx2
import pytest

from fanlight.content.failures import ResourceNotFound
from fanlight.content.settings import DocsSettings
from support.docs import Served
from support.paths import write_files
from support.servers import serve

pytestmark = pytest.mark.usefixtures("retriever")

FILES = {
    "kiln/index.md": "# Kiln\n\n## Timeouts\n\nSet a timeout with `Kiln(timeout=5)`.",
    "kiln/door.md": "# Door\n\nTurn the wheel to make the door shut. It works with Celsius.",
    "kiln/vent.md": "# Vent\n\nA small wheel opens the vent.",
    "wheel/v1.0/index.md": "# Wheel\n\nThe wheel spins clay.",
    "wheel/v2.0/index.md": "# Wheel\n\nThe wheel spins clay. It is a rival of Spinner.",
    "wheel/speed.md": "# Speed\n\nMake a slider for the speed.",
    "rules/index.md": "# Rules\n\nLeave the door open at night.",
}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    root = write_files(tmp_path_factory.mktemp("sources"), FILES)
    names = {"kiln/3.1": "kiln", "wheel": "wheel", "handbook": "rules"}
    return [f"{name}={root / folder}" for name, folder in names.items()]


@pytest.fixture(scope="module")
def site(sources, retriever):
    with Served(DocsSettings(sources=sources)) as served:
        yield served


def quoted(asked):
    return {source["routePath"].split("/")[1] for source in asked["sources"]}


@pytest.mark.parametrize(
    ("question", "wanted"),
    [
        ("timeout in wheel", {"wheel"}),
        ("Does Wheel have a timeout?", {"wheel"}),
        ("the door in the handbook", {"handbook"}),
        ("We spin it with Wheel. How do I open the vent?", {"kiln", "handbook", "wheel"}),
        ("kiln door", {"kiln"}),
        ("the door in kiln and in handbook", {"kiln", "handbook"}),
        ("which wheel opens the vent?", {"kiln", "handbook"}),
    ],
)
def test_a_question_that_names_a_source_is_answered_from_it(site, question, wanted):
    assert quoted(site.call("ask", question=question)) == wanted


def test_a_follow_up_keeps_to_the_source_and_a_prefix_overrules_the_name(site):
    assert quoted(site.call("ask", question="and the door?", previous="rules in handbook")) == {
        "handbook"
    }
    assert "kiln" in quoted(site.call("ask", question="timeout in wheel", prefix="/"))


def test_what_the_named_source_lacks_is_said(site):
    asked = site.call("ask", question="timeout in wheel")
    assert (asked["weak"], asked["missing"]) == (True, ["timeout"])
    assert asked["answer"].startswith("No page of wheel mentions “timeout”.")


def test_another_sources_words_do_not_pass_for_known(site):
    asked = site.call("ask", question="How do I make a slider?", prefix="/kiln")
    assert (asked["weak"], asked["missing"]) == (True, ["slider"])


def test_something_that_is_not_served_is_named_with_what_is(site):
    notice = "No documentation of “Spinner” is served here. The sources are: kiln, wheel, handbook."
    asked = site.call("ask", question="timeout in Spinner")
    found = site.call("search", query="timeout in Spinner")
    assert (asked["weak"], found["weak"], found["notice"]) == (True, True, notice)
    assert notice in asked["answer"]
    assert "“dooor” is served" in site.call("ask", question="timeout in dooor")["notice"]
    assert not site.call("ask", question="Does the door work with Celsius?")["weak"]


@pytest.mark.parametrize(("name", "argument"), [("ask", "question"), ("grep", "pattern")])
def test_a_prefix_of_no_source_is_refused_with_those_that_there_are(site, name, argument):
    with pytest.raises(ResourceNotFound, match=r"No source is at '/nope'\. .* kiln, wheel, hand"):
        site.call(name, prefix="/nope", **{argument: "door"})


def test_an_empty_part_of_a_source_says_so(site):
    assert site.call("search", query="door", prefix="/wheel/x")["notice"] == (
        "No page is under /wheel/x."
    )


def test_the_lean_server_names_the_sources_and_sends_each_reply_once(sources):
    def send(method, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return httpx2.post(f"{served.url}/mcp/lean", json=request).json()["result"]

    with serve(*(f"--source={source}" for source in sources)) as served:
        asked = send("tools/call", name="ask", arguments={"question": "set a timeout"})
        lines = send("tools/call", name="grep", arguments={"pattern": "^#.*Tim", "context": 2})
        client = {"name": "test", "version": "1"}
        hello = send("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        assert lines["content"][0]["text"] == (
            f"{served.url}/kiln/3.1#timeouts\n1- # Kiln\n2- \n3: ## Timeouts\n4- \n"
            "5- Set a timeout with `Kiln(timeout=5)`."
        )
    assert "The sources are: kiln (3.1), wheel (v2.0, v1.0), handbook." in hello["instructions"]
    assert str(asked).count("Kiln(timeout=5)") == 1
