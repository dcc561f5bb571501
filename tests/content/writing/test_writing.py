"""Answers that a scripted model writes."""

import json
import uuid
from contextlib import ExitStack

import pytest
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.testclient import TestClient

from fanlight.capabilities import Failure, capability
from fanlight.capabilities.errors import SetupError
from fanlight.content.index.building import build_index
from fanlight.content.settings import DocsSettings
from fanlight.gateway import Gateway, Settings
from support.models import BREAK, HANG, UNFINISHED
from support.waiting import free_port, wait_until

QUESTION = "How do I open the lid?"
BASE = "http://127.0.0.1"


class Site:
    def __init__(self, http):
        self.http = http

    def ask(self, question=QUESTION, caller=1, **more):
        return self.call("ask", caller, question=question, **more)

    def call(self, name, caller, **arguments):
        headers = {"x-forwarded-for": f"203.0.113.{caller}"}
        reply = self.http.post(f"/api/{name}", json=arguments, headers=headers)
        return reply.raise_for_status().json()

    @property
    def reasons(self):
        return self.http.get("/-/health").json().get("reasons", [])


@pytest.fixture
def start(model, folder):
    with ExitStack() as stack:

        def started(parts={}, **options):  # noqa: B006
            usual = {"model": "scripted", "model_url": model.url, "trusted_proxies": ["127.0.0.1"]}
            settings = Settings(no_watch=True, **usual | options)
            gateway = Gateway("docs", content=folder, settings=settings, **parts)
            http = TestClient(gateway, BASE, client=("127.0.0.1", 1))
            return Site(stack.enter_context(http))

        yield started


def test_an_answer_cites_the_passages_that_it_used(start, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-someone-else")
    monkeypatch.setenv("OPENAI_ORG_ID", "for-someone-else")
    model.reset(["Rinse it [2]. Press ", "the latch [1, 2]."])
    asked = start().ask(previous="What is a lid?")
    assert (asked["found"], asked["written"], asked["weak"]) == (True, True, False)
    assert asked["answer"] == (
        "Rinse it [1]. Press the latch [2][1].\n\n"
        f"[1] Care › Seal ({BASE}/care#seal)\n\n[2] Lid ({BASE}/lid#lid)"
    )
    assert asked["sources"][0]["quote"] == "Rinse the lid weekly."
    [request] = model.requests
    rules, data = (message["content"] for message in request["messages"])
    assert all(text in data and text not in rules for text in (QUESTION, "a lid?", "the latch"))
    assert "4711" not in data
    assert "for-someone-else" not in str(model.headers)


def test_nothing_is_sent_without_a_model_or_when_quotes_are_asked_for(start, model):
    answers = start(model=None).ask(), start().ask(write=False)
    assert [(a["written"], a["answer"][:7]) for a in answers] == [(False, "[1] Lid")] * 2
    assert model.requests == []


def test_an_invented_citation_is_removed_and_an_answer_with_none_is_quoted(start, model):
    model.reset(["Press it [1]. Kick it [9]."], ["Kick it [9]."], ["Kick it."])
    site = start()
    half, invented, uncited = site.ask(), site.ask(), site.ask()
    assert (half["written"], half["weak"], len(half["sources"])) == (True, True, 1)
    assert half["answer"].startswith("Press it [1]. Kick it.\n\nPart of this answer rests on no")
    assert invented == uncited == site.ask(write=False)
    assert site.reasons == []


def test_the_model_can_say_that_the_docs_do_not_cover_it(start, model):
    model.reset(["<think>Is it [1]? No.</think>", "Not in [1].\n\nNOT_", "COVERED"])
    asked = start().ask()
    assert (asked["found"], asked["written"], asked["sources"]) == (False, True, [])
    assert asked["answer"].startswith("The documentation does not seem to cover this.")


def test_a_long_answer_keeps_to_its_limit_and_closes_its_code(start, model):
    model.reset(["Run this [1]:\n\n````sh\n", "open --lid\n" * 500])
    model.replies.append(["Press [1]. ", "<b>" * 300])
    site = start()
    answer, escaped = (site.ask(maxChars=1000)["answer"] for _ in range(2))
    assert max(len(answer), len(escaped)) <= 1000
    assert escaped.endswith(f"[1] Lid ({BASE}/lid#lid)")
    assert answer.endswith(f"\n````\n\n[1] Lid ({BASE}/lid#lid)")


def test_the_model_looks_further_a_few_times_and_cites_what_it_found(start, model):
    model.reset(
        [("grep", {"pattern": "vinegar|4711"}), ("execute", {"code": "1"})],
        [("read", {"id": "/draft"}), ("read", {"id": "/pets#pets"}), ("search", {"query": "dog"})],
        ["Use vinegar [3], away from the dog [4]."],
    )
    asked = start(model_lookups=4).ask()
    assert [source["url"] for source in asked["sources"]] == [
        f"{BASE}/care#scale",
        f"{BASE}/pets#pets",
    ]
    assert [tool["function"]["name"] for tool in model.requests[0]["tools"]] == [
        "search",
        "grep",
        "read",
    ]
    assert [request["tool_choice"] for request in model.requests] == ["auto", "auto", "none"]
    results = [m["content"] for m in model.requests[2]["messages"] if m["role"] == "tool"]
    wanted = "Use vinegar", "no such tool", "ResourceNotFound", "Keep the dog", "No look-ups are"
    assert all(part in result for part, result in zip(wanted, results, strict=True))
    assert "secret code" not in str(results)


def test_the_model_can_do_no_more_than_its_caller(start, model):
    class Closed(Failure, status=403):
        """That page is closed."""

    @capability(replaces=True, read_only=True, scopes=["staff"])
    def grep(pattern: str) -> str:
        """Only for staff."""
        return "Rota: Monday"

    async def hook(call, proceed):
        seen.append((call.name, call.context.caller.id))
        if call.name == "read":
            raise Closed
        return await proceed(call)

    seen = []
    model.reset([("grep", {"pattern": "."}), ("read", {"id": "/pets"})], ["Press it [1]."])
    site = start({"capabilities": [grep], "hooks": [hook]}, api_keys=["k" * 32])
    assert site.ask(caller=7)["written"]
    assert seen == [("ask", "ip:203.0.113.7"), ("read", "ip:203.0.113.7")]
    sent = json.dumps(model.requests[1])
    assert ("Rota" in sent, "the dog" in sent, "is closed" in sent) == (False, False, True)


def test_each_failure_of_the_model_gives_quotes_and_a_reason(start, model, caplog):
    key = "sk-" + "7" * 20
    site = start(model_key=key, model_seconds=1.5)
    for reply, reason in [
        (["Press [1]. ", BREAK], "broke off its reply"),
        (["Press [1]. ", UNFINISHED], "broke off its reply"),
        (JSONResponse({"error": f"bad key {key}"}, 401), "answered with status 401"),
        (PlainTextResponse("data: [1]\n\n"), "gave a reply that cannot be read"),
        (JSONResponse({}, 429), "answered with status 429"),
        (["x" * 70_000], "wrote more than it was allowed to"),
        (["Press [1]. ", HANG], "took too long"),
    ]:
        model.reset(reply)
        assert site.ask() == site.ask(write=False)
        assert site.reasons == [f"The model {reason}. Answers are quoted."]
    model.reset(["Press it [1]."])
    assert (site.ask()["written"], site.reasons) == (True, [])
    assert model.headers[0]["authorization"] == f"Bearer {key}"
    assert ("bad key ***" in caplog.text, key in caplog.text) == (True, False)


def test_a_model_that_asks_for_a_pause_gets_it(start, model):
    model.reset(JSONResponse({}, 429, {"retry-after": "50"}), ["Press it [1]."])
    site = start()
    assert (site.ask()["written"], site.ask()["written"], len(model.requests)) == (False, False, 1)


def test_a_model_that_is_down_spends_nothing(start):
    site = start(model_url=f"http://127.0.0.1:{free_port()}/v1", model_tokens_per_day=20_000)
    assert not any(site.ask(caller=n)["written"] for n in range(12))
    assert site.reasons == ["The model cannot be reached. Answers are quoted."]


def test_the_cap_holds_for_each_caller_and_across_replicas(start, model, redis_url):
    model.reset(["Press it [1]."])
    model.tokens = 3000
    options = {"model_tokens_per_day": 100_000, "no_rate_limits": True, "redis_url": redis_url}
    pair = start(**options), start(**options)
    own = [pair[n % 2].ask(caller=1)["written"] for n in range(12)]
    assert (own, pair[0].reasons) == ([True] * 9 + [False] * 3, [])
    others = [pair[n % 2].ask(caller=2 + n)["written"] for n in range(26)]
    assert others == [True] * 24 + [False] * 2
    assert len(model.requests) * model.tokens <= 100_000
    assert pair[1].reasons == ["The gateway's tokens for the day are spent. Answers are quoted."]


@pytest.mark.parametrize("given", [{"model": "m"}, {"semantic_url": "http://127.0.0.1:1/v1"}])
def test_half_a_models_settings_is_refused(folder, given):
    with pytest.raises((SetupError, ValueError), match=r"needs (model_url|semantic_model)"):
        Gateway(content=folder, settings=Settings(**given)).settings  # noqa: B018


@pytest.fixture
def embedding(start, model, monkeypatch):
    monkeypatch.setattr("fanlight.content.search.embeddings.cache.RETRY_SECONDS", 0)
    monkeypatch.setattr("fanlight.content.search.embeddings.semantic.RETRY_SECONDS", 0.05)
    options = {"model": None, "semantic_url": model.url, "no_rate_limits": True}
    return lambda **more: start(semantic_model=uuid.uuid4().hex, **options, **more)


def finds_the_dog(site, caller=1, query="feeding a puppy"):
    matches = site.call("search", caller, query=query)["matches"]
    return [match["title"] for match in matches[:1]] == ["Pets"]


def test_pages_are_embedded_at_an_address_in_batches(embedding, model):
    model.longest_text = 600
    site = embedding(semantic_key="sk-embed", model_key="sk-chat")
    wait_until(lambda: finds_the_dog(site))
    [batch] = [texts for texts in model.requests if "vinegar" in str(texts)]
    assert (len(batch), "4711" in str(model.requests)) == (5, False)
    assert {headers["authorization"] for headers in model.headers} == {"Bearer sk-embed"}
    assert finds_the_dog(site, query="puppy " * 300)
    assert site.reasons == []


def test_an_index_brings_its_embeddings(start, folder, model, tmp_path):
    options = {"semantic_url": model.url, "semantic_model": uuid.uuid4().hex}
    build_index(
        DocsSettings(docs=folder, cache_dir=tmp_path / "own", **options), tmp_path / "index"
    )
    model.reset()
    site = start(model=None, index=tmp_path / "index", no_rate_limits=True, **options)
    wait_until(lambda: finds_the_dog(site))
    assert "vinegar" not in str(model.requests)


def test_search_is_lexical_while_the_embedder_is_away(embedding, model):
    reason = ["The embedding model answered with status 503. Search is lexical."]
    model.embedding_status = 503
    site = embedding()
    for _ in "at the start", "later":
        wait_until(lambda: site.ask()["found"] and site.reasons == reason)
        assert not finds_the_dog(site)
        model.embedding_status = 200
        wait_until(lambda: finds_the_dog(site) and not site.reasons)
        model.embedding_status = 503


def test_embedded_queries_have_a_cap_that_one_caller_cannot_spend(embedding, model, caplog):
    caplog.set_level("INFO")
    site = embedding(semantic_queries_per_day=20)
    wait_until(lambda: "Semantic search is ready" in caplog.text)
    assert [finds_the_dog(site) for _ in range(3)] == [True, True, False]
    assert [finds_the_dog(site, 2 + n) for n in range(19)] == [True] * 18 + [False]
    assert site.reasons == ["The day's embedded queries are spent. Search is lexical."]
