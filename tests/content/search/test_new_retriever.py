"""A new search engine, written here alone: BM25 in plain Python, over one JSON file a source."""

import json
import math
from collections import Counter

import pytest

from fanlight.content.search.retrievers.base import Found, Results, Retriever
from fanlight.content.text.terms import STEMS, WORDS
from support.paths import write_files


class JsonRetriever:
    def __init__(self):
        self.calls = []

    def write(self, folder, added, removed):
        file = folder / "entries.json"
        kept = (
            [e for e in json.loads(file.read_text()) if e[0] not in removed]
            if file.exists()
            else []
        )
        write_files(folder, {file.name: json.dumps([*kept, *added])})

    def open(self, folders):
        entries = [e for f in folders for e in json.loads((f / "entries.json").read_text())]
        return JsonSearcher(entries, self.calls)


class JsonSearcher:
    def __init__(self, entries, calls):
        self.calls, self.pages, self.passages = calls, [], []
        for key, routes, title, text, words, names, passages in entries:
            fields = {"title": STEMS.analyze(title), "text": STEMS.analyze(text)}
            fields |= {"words": WORDS.analyze(words), "names": names}
            self.pages.append(((key, 0, 0), routes, fields))
            for start, end, passage in passages:
                self.passages.append(
                    ((key, start, end), routes, {"passage": STEMS.analyze(passage)})
                )
        self.passage_count = len(self.passages)

    def search(self, queries):
        self.calls.append("search")
        return [self._search(query) for query in queries]

    def count(self, terms):
        self.calls.append("count")
        return [self._holders(field, term) for field, term in terms]

    def complete(self, field, prefixes, limit):
        self.calls.append("complete")
        terms = Counter(term for *_, fields in self.pages for term in set(fields[field]))
        return [[t for t, _ in terms.most_common() if t.startswith(p)][:limit] for p in prefixes]

    def _units(self, field):
        return self.passages if field == "passage" else self.pages

    def _holders(self, field, term):
        return sum(term in fields[field] for *_, fields in self._units(field))

    def _score(self, field, phrase, terms):
        hits = sum(terms[n : n + len(phrase)] == list(phrase) for n in range(len(terms)))
        size = len(self._units(field))
        rarity = sum(math.log(1 + size / (self._holders(field, term) + 0.5)) for term in phrase)
        return rarity * 2.2 * hits / (hits + 1.2)

    def _search(self, query):
        found = []
        for place, routes, fields in self._units(query.clauses[0].field) if query.clauses else ():
            score = sum(
                weight * max(self._score(field, phrase, fields[field]) for phrase in phrases)
                for field, phrases, weight, _ in query.clauses
            )
            is_wanted = query.keys is None or place[0] in query.keys
            if score and is_wanted and any(route.startswith(query.prefixes) for route in routes):
                found.append(Found(score, *place))
        return Results(sorted(found, reverse=True)[: query.limit], len(found))


FILES = {
    "kettle.md": "# Kettle\n\n## Descaling\n\nDescale the kettle with vinegar every month.",
    "care/pots.md": "# Pots\n\nRinse the pots, and dry them beside the kettle.",
}


@pytest.fixture
def retriever():
    return JsonRetriever()


@pytest.fixture
def site(served, options_for, retriever):
    return served(options_for(FILES), services={Retriever: retriever})


def test_every_capability_works_on_it(site, retriever):
    assert site.search("kettle") == ["kettle.md", "care/pots.md"]
    assert site.search("kettle", prefix="/care") == ["care/pots.md"]
    assert "with vinegar" in site.call("ask", question="How do I descale a kettle?")["answer"]
    (mention,) = site.call("mentions", slug="kettle")["mentions"]
    assert mention["page"]["title"] == "Pots"
    write_files(site.gateway.settings.docs, {"kettle.md": "# Kettle\n\nUse lemon juice."})
    site.refresh()
    assert (site.search("lemon"), site.search("vinegar")) == (["kettle.md"], [])
    assert not list(site.gateway.settings.cache_dir.rglob("meta.json"))


@pytest.mark.parametrize(
    ("query", "calls"),
    [("how often should I descale my kettle with vinegar?", 2), ("descael with vinegra", 7)],
)
def test_a_search_is_a_few_calls_to_it(site, retriever, query, calls):
    assert site.search(query)[0] == "kettle.md"
    assert len(retriever.calls) <= calls
