"""Turn queries into OpenSearch's own."""

import threading
from collections.abc import Collection, Sequence
from functools import cached_property

from cachetools import LRUCache

from ...search.retrievers.base import Clause, Field, Found, Query, Results
from .cluster import Cluster, Incomplete
from .layout import Json

_KEPT_COUNTS = 20_000
_FEW_WORDS = 40
_SAMPLED_PAGES = 100
_ORDER = ["_score", "key", "span"]


class KnownCounts:
    """How common some terms are. One build's searchers share it, since a build never changes."""

    def __init__(self) -> None:
        self.counts: LRUCache[tuple[str, Field, str], int] = LRUCache(_KEPT_COUNTS)
        self.lock = threading.Lock()


class ClusterSearcher:
    """Searches some indexes, or with `mount` only that source's pages in one."""

    def __init__(
        self,
        cluster: Cluster,
        indexes: Sequence[str],
        mount: str,
        score_factor: float,
        known: KnownCounts,
    ) -> None:
        self._cluster, self._indexes, self._factor = cluster, ",".join(indexes), score_factor
        self._filters = [_under(f"/{mount}")] if mount else []
        self._known, self._name = known, f"{self._indexes} {mount}"

    @cached_property
    def passage_count(self) -> int:
        return _total(self._ask([self._counting({"exists": {"field": "span"}})])[0])

    def search(self, queries: Sequence[Query]) -> list[Results]:
        asked = [self._bodies(query) for query in queries]
        replies = iter(self._ask([body for bodies in asked for body in bodies]))
        return [self._results([next(replies) for _ in bodies]) for bodies in asked]

    def count(self, terms: Sequence[tuple[Field, str]]) -> list[int]:
        kept = self._known.counts
        with self._known.lock:
            counts = {term: kept.get((self._name, *term)) for term in terms}
        new = self._count([term for term, count in counts.items() if count is None])
        if not _are_guesses(new):
            with self._known.lock:
                kept.update({(self._name, *term): count for term, count in new.items()})
        return [new.get(term) or counts[term] or 0 for term in terms]

    def complete(self, field: Field, prefixes: Sequence[str], limit: int) -> list[list[str]]:
        """Go by the first pages that have each prefix, since a short one is in nearly all."""

        def body(prefix: str) -> Json:
            pattern = "".join(
                f"\\{letter}" if not letter.isalnum() else letter for letter in prefix
            )
            terms = {"field": f"{field}_terms", "include": f"{pattern}.*", "size": limit}
            return self._counting({"prefix": {field: prefix}}) | {
                "terminate_after": _SAMPLED_PAGES,
                "aggs": {"found": {"terms": terms | {"execution_hint": "map"}}},
            }

        replies = self._ask(list(map(body, prefixes)))
        return [[bucket["key"] for bucket in _buckets(reply)] for reply in replies]

    def _count(self, terms: Sequence[tuple[Field, str]]) -> dict[tuple[Field, str], int]:
        if _are_guesses(terms):
            words = [word for _, word in terms]
            listed = {"field": "words_terms", "include": words, "size": len(words)}
            aggregation = {"aggs": {"found": {"terms": listed | {"execution_hint": "map"}}}}
            sample = {"terminate_after": 10 * _SAMPLED_PAGES}
            [reply] = self._ask(
                [self._counting({"terms": {"words": words}}) | aggregation | sample]
            )
            found = {bucket["key"]: bucket["doc_count"] for bucket in _buckets(reply)}
            return {term: found.get(term[1], 0) for term in terms}
        replies = self._ask([self._counting({"term": {field: term}}) for field, term in terms])
        return dict(zip(terms, map(_total, replies), strict=True))

    def _bodies(self, query: Query) -> list[Json]:
        if not query.clauses:
            return []
        filters: list[Json] = [*self._filters]
        if "/" not in query.prefixes:
            filters.append({"bool": {"should": list(map(_under, query.prefixes))}})
        if query.keys is not None:
            filters.append({"terms": {"key": list(query.keys)}})
        should = list(map(_clause, query.clauses))
        whole = {"bool": {"should": should, "minimum_should_match": 1, "filter": filters}}
        best = {
            "query": whole,
            "size": max(query.limit, 1),
            "sort": _ORDER,
            "stored_fields": "_none_",
            "track_total_hits": False,
        }
        # Counting apart lets the search skip what cannot rank.
        return [best] if query.clauses[0].field == "passage" else [best, self._counting(whole)]

    def _results(self, replies: list[Json]) -> Results:
        found = []
        for hit in replies[0]["hits"]["hits"] if replies else ():
            score, key, span = hit["sort"]
            place = () if replies[1:] else divmod(span, 1 << 32)
            found.append(Found(score * self._factor, key, *place))
        return Results(found, _total(replies[1]) if replies[1:] else 0)

    def _counting(self, query: Json) -> Json:
        whole = {"bool": {"filter": [query, *self._filters]}} if self._filters else query
        return {"query": whole, "size": 0, "track_total_hits": True}

    def _ask(self, bodies: Sequence[Json]) -> list[Json]:
        """Send some searches as one request. A partial result is a failure."""
        if not bodies:
            return []
        lines = []
        for body in bodies:
            # Otherwise each shard would score by its own statistics.
            lines += [{"search_type": "dfs_query_then_fetch"} if body["size"] else {}, body]
        with self._cluster.serving():
            replies: list[Json] = self._cluster.client.msearch(body=lines, index=self._indexes)[
                "responses"
            ]
            for reply in replies:
                require_whole(reply)
        return replies


def require_whole(reply: Json) -> None:
    shards = reply.get("_shards", {})
    if "error" in reply or reply["timed_out"] or shards["successful"] < shards["total"]:
        raise Incomplete(reply.get("error") or shards)


def _are_guesses(terms: Collection[tuple[Field, str]]) -> bool:
    """Tell the many words that a typo may stand for. A sample shows which is the commonest."""
    return len(terms) > _FEW_WORDS and all(field == "words" for field, _ in terms)


def _clause(clause: Clause) -> Json:
    phrases = [
        {"term": {clause.field: terms[0]}}
        if len(terms) == 1
        else {"match_phrase": {clause.field: {"query": " ".join(terms), "slop": clause.slop}}}
        for terms in clause.phrases
    ]
    return {"dis_max": {"queries": phrases, "boost": clause.weight}}


def _under(prefix: str) -> Json:
    return {"term" if prefix.endswith("/") else "prefix": {"routes": prefix}}


def _total(reply: Json) -> int:
    return int(reply["hits"]["total"]["value"])


def _buckets(reply: Json) -> list[Json]:
    return list(reply["aggregations"]["found"]["buckets"])
