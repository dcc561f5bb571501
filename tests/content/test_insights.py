"""Feedback, and the report of it and of the questions, as agents and spreadsheets get them."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta

import pytest
import redis

from fanlight.capabilities import Caller, Forbidden, InvalidInput, RateLimited, Unauthorized
from fanlight.content.failures import ResourceNotFound
from fanlight.content.insights import votes
from fanlight.gateway import Settings
from support.paths import write_files

FILES = {
    "cache.md": "# Cache\n\n## Clearing\n\nTo clear the cache, run the clean command.",
    "deploy.md": "# Deploy\n\nDeploy a build to a server.",
}
KEY = "the-authors-own-key"
AS_AUTHOR = {"authorization": f"Bearer {KEY}"}
READER = Caller("203.0.113.9")
VERSION_1 = b'{"receipt":"%s","date":"%s","helpful":false,"page":"/cache","comment":"Stale."}'


@pytest.fixture
def open_site(served, tmp_path):
    def make(**more):
        usual = {"feedback": True, "question_log": tmp_path / "log", "api_keys": KEY}
        return served(Settings(docs=write_files(tmp_path / "docs", FILES), **usual | more))

    return make


def today():
    return datetime.now(UTC).date()


def test_votes_are_summed_for_pages_and_answers_and_a_receipt_replaces_one(open_site):
    site = open_site()
    first = site.call("feedback", helpful=True, id="docs://cache#clearing")
    site.call("feedback", helpful=False, id="/cache", comment=" Stale.\u202e\x1b ", **first)
    site.call("feedback", helpful=True, id="cache.md")
    site.call("feedback", helpful=True, id="deploy")
    for question in "Is there a plugin?", "I am Ana Lima. is there a plugin?\n```\ntoken=1\n```":
        site.call("feedback", helpful=False, question=question)
    comment = {"date": str(today()), "helpful": False, "text": "Stale."}
    assert site.call("insights")["feedback"] == {
        "helpful": 2,
        "unhelpful": 3,
        "pages": [
            {
                "page": "/cache",
                "question": None,
                "helpful": 1,
                "unhelpful": 1,
                "comments": [comment],
            },
        ],
        "answers": [
            {
                "page": None,
                "question": "is there a plugin?",
                "helpful": 0,
                "unhelpful": 2,
                "comments": [],
            }
        ],
    }


def test_bad_feedback_is_refused_and_a_flood_is_limited_and_bounded(open_site, monkeypatch):
    monkeypatch.setattr(votes, "MOST_VOTES", 15)
    site = open_site(no_rate_limits=False)
    with pytest.raises(ResourceNotFound):
        site.call("feedback", helpful=False, id="nowhere")
    with pytest.raises(InvalidInput, match="comment"):
        site.call("feedback", helpful=False, comment="x" * 1001)
    for n in range(20):
        site.call_as(READER, "feedback", {"helpful": False, "comment": str(n)})
    with pytest.raises(RateLimited):
        site.call_as(READER, "feedback", {"helpful": False})
    rows = site.call("insights", rows=True)["rows"]
    assert [row["comment"] for row in rows] == [str(n) for n in range(5, 20)]


def test_replicas_share_version_1_which_holds_nothing_of_the_caller(open_site, redis_url):
    one, other = open_site(redis_url=redis_url), open_site(redis_url=redis_url)
    sent = {"helpful": False, "id": "cache", "comment": "Stale."}
    receipt = one.call_as(READER, "feedback", sent)["receipt"]
    with redis.Redis.from_url(redis_url) as client:
        stored = client.lrange("fanlight:v1:docs:store:feedback:v1", 0, -1)
    assert stored == [VERSION_1 % (receipt.encode(), str(today()).encode())]
    one.call("feedback", helpful=True, comment="Write to ana@initech.example at 198.51.100.7")
    assert [row["comment"] for row in other.call("insights", rows=True)["rows"]] == [
        "Stale.",
        "Write to [address] at [address]",
    ]


def test_questions_are_counted_by_day_and_typing_is_not(open_site, tmp_path):
    old = {"version": 1, "capability": "ask", "question": "Helm?", "outcome": "declined"}
    old |= {"missing": ["Helm"], "topic": ["Helm"], "nearest": None}
    times = (f"{today() - timedelta(days=n)}T10:00Z" for n in (3, 2))
    (tmp_path / "log").write_text("".join(json.dumps(old | {"time": t}) + "\n" for t in times))
    site = open_site()
    for query in "hero&typing=1", "heroku deploy?&ask=1", "cach&typing=1", "cache":
        site.get(f"/-/search?only=dialog&q={query}")
    questions = site.call("insights", days=3)["questions"]
    assert [(day["asked"], day["unanswered"]) for day in questions["days"]] == [
        (1, 1),
        (0, 0),
        (2, 1),
    ]
    assert [gap["questions"] for gap in questions["gaps"]] == [["Helm?"], ["heroku deploy?"]]


def test_a_question_that_one_source_lacks_is_logged_once_with_its_answer(open_site, tmp_path):
    more = write_files(tmp_path / "more", {"fish.md": "# Fish\n\nFeed the carp."})
    site = open_site(sources=[{"name": "more", "location": more}])
    assert "from all the docs" in site.get("/-/search?in=/more/&ask=1&q=clear the cache").text
    assert [row["outcome"] for row in site.call("insights", rows=True)["rows"]] == ["answered"]


def test_a_declined_answer_offers_the_nearest_pages(open_site):
    site, question = open_site(), "Does Kubernetes autoscale a Heroku server?"
    answer = site.call("ask", question=question)
    assert (answer["found"], [page["routePath"] for page in answer["nearest"]]) == (
        False,
        ["/deploy"],
    )
    page = site.get(f"/-/search?ask=1&q={question}").text
    assert '<a href="/deploy">' in page.partition("The nearest pages")[2]


def test_insights_need_their_scope_and_leave_out_what_a_scoped_source_holds(open_site, tmp_path):
    plans = write_files(tmp_path / "plans", {"merger.md": "# Merger\n\nWe buy Initech in May."})
    site = open_site(sources=[{"name": "plans", "location": plans, "scopes": ["board"]}])
    site.call("ask", question="When do we buy Initech?")
    site.call("ask", question="Kestrel?", prefix="/plans")
    site.call("feedback", helpful=False, id="/plans/merger", comment="It is June.")
    with pytest.raises(ResourceNotFound):
        site.call_as(READER, "feedback", {"helpful": True, "id": "/plans/merger"})
    with pytest.raises(Unauthorized):
        site.call_as(READER, "insights", {})
    with pytest.raises(Forbidden):
        site.call_as(Caller("bob", True, scopes=["board"]), "insights", {})
    assert {site.get(f"/-/insights{end}").status_code for end in ("", ".json", ".csv")} == {401}

    def pages(site, *scopes):
        report = site.call_as(Caller("ann", True, scopes=scopes), "insights", {"rows": True})
        return [row["page"] for row in report["rows"]]

    assert pages(site, "insights", "board") == ["/plans/merger", None, "/plans/merger"]
    assert pages(site, "insights") == pages(open_site(), "insights") == []


def test_readers_text_stays_text_in_the_page_and_the_spreadsheet(open_site):
    site, comment = open_site(), '=HYPERLINK("x")\n<img src=x>; é'
    site.call("feedback", helpful=False, question="@SUM(<b>1</b>)", comment=comment)
    page = site.get("/-/insights", accept="text/html", **AS_AUTHOR).text
    assert ("&lt;img src=x&gt;" in page, "<b>" in page) == (True, False)
    assert site.get("/-/insights", **AS_AUTHOR).json() == site.call("insights")
    table = site.get("/-/insights.csv", **AS_AUTHOR).content.decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(table))) == [
        ["date", "kind", "outcome", "page", "question", "topic", "comment"],
        [str(today()), "feedback", "unhelpful", "", "'@SUM(<b>1</b>)", "", f"'{comment}"],
    ]


@pytest.mark.parametrize(
    ("settings", "query", "status", "words"),
    [
        ({"feedback": False, "question_log": None}, "", 404, "--feedback or --question-log"),
        ({"api_keys": ()}, "", 401, "FANLIGHT_API_KEYS"),
        ({}, "?days=7.0", 400, "days"),
        ({"question_log": None}, "", 200, "--question-log FILE"),
    ],
)
def test_the_page_says_what_is_missing(open_site, settings, query, status, words):
    key = {} if "api_keys" in settings else AS_AUTHOR
    page = open_site(**settings).get(f"/-/insights{query}", accept="text/html", **key)
    assert (page.status_code, words in page.text.partition("<h1>Insights")[2]) == (status, True)
