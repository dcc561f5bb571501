"""Find tools from a description of their job."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import tantivy

from .forms import Constant, Form, Object, Union
from .prose import plain
from .signatures import Signature
from .words import Meanings, all_stems, meanings_of, stems_of

_WEIGHTS = {"head": 1.0, "about": 0.3, "inputs": 0.3}
# Each costs an automaton, whose size grows faster than the word.
_MOST_TYPOS = 5
_TYPO_LETTERS = range(5, 31)
_COVERAGE_WEIGHT = 1.5
_MEANING_WEIGHT, _LEAST_LIKENESS = 0.4, 0.2


class _Head(NamedTuple):
    """What a tool's name and summary say, and how likely it is to be the everyday one."""

    name: frozenset[str]
    summary: frozenset[str]
    prior: float

    def coverage(self, asked: set[str]) -> float:
        """Return the share of the tool's name, or of its summary, that the query's words cover."""
        return max(len(asked & words) / (len(words) or 1) for words in (self.name, self.summary))


class Finder:
    """Ranks tools by BM25 over their names, descriptions and inputs, in memory."""

    def __init__(self, signatures: Sequence[Signature]) -> None:
        self._signatures = signatures
        self._heads = list(map(_head_of, signatures))
        self._by_name = _by_name(signatures)
        self._by_summary: dict[tuple[str, ...], set[int]] = defaultdict(set)
        builder = tantivy.SchemaBuilder()
        builder.add_integer_field("position", stored=True)
        for field in _WEIGHTS:
            builder.add_text_field(field, tokenizer_name="whitespace", index_option="freq")
        self._schema = builder.build()
        index = tantivy.Index(self._schema)
        writer = index.writer(heap_size=15_000_000, num_threads=1)
        for position, signature in enumerate(signatures):
            self._by_summary[tuple(all_stems(signature.gist))].add(position)
            fields = _fields_of(signature, self._heads[position])
            writer.add_document(tantivy.Document(position=position, **fields))
        writer.commit()
        writer.wait_merging_threads()
        index.reload()
        self._searcher = searcher = index.searcher()
        everything = searcher.search(tantivy.Query.all_query(), len(signatures) or 1).hits
        self._positions = {_key(at): searcher.doc(at)["position"][0] for _, at in everything}

    def named(self, query: str) -> Signature | None:
        return self._by_name.get(_name_key(query.strip().removeprefix("tools.")))

    def find(self, query: str, likeness: Sequence[float] = ()) -> Sequence[Signature]:
        """Return every match, best first. An empty query matches all, in the registry's order.

        `likeness` says how near each tool is to the query in meaning, where that is known.
        """
        if query.strip() in ("", "*") or not self._signatures:
            return self._signatures
        scores = self._scores(meanings_of(query))
        nearest = max(likeness, default=0)
        for position, near in enumerate(likeness):
            if near >= _LEAST_LIKENESS or (position in scores and near > 0):
                share = _MEANING_WEIGHT / (1 - _MEANING_WEIGHT) * near / nearest
                scores[position] = scores.get(position, 0) + share
        quoted = self._by_summary.get(tuple(all_stems(query)), ())
        ranked = sorted(scores, key=lambda at: (at not in quoted, -scores[at], at))
        found = [self._signatures[position] for position in ranked]
        named = self.named(query)
        return [named, *(each for each in found if each is not named)] if named else found

    def _scores(self, words: list[Meanings]) -> dict[int, float]:
        """Score each tool that matches, with the best at 1. A word counts by its best meaning."""
        typos = [stem for word in words for stem in word if self._may_be_typo(stem, word)]
        clauses = [
            tantivy.Query.disjunction_max_query(
                [
                    tantivy.Query.boost_query(
                        self._match(stem, stem in typos[:_MOST_TYPOS]), weight
                    )
                    for stem, weight in word.items()
                ]
            )
            for word in words
        ]
        hits = self._searcher.search(_any_of(clauses), len(self._signatures)).hits
        asked, scores = {stem for word in words for stem in word}, {}
        for score, at in hits:
            head = self._heads[position := self._positions[_key(at)]]
            scores[position] = score * head.prior * (1 + _COVERAGE_WEIGHT * head.coverage(asked))
        best = max(scores.values(), default=1)
        return {position: score / best for position, score in scores.items()}

    def _may_be_typo(self, stem: str, word: Meanings) -> bool:
        """Return whether a word may be a typo, since no tool and no synonym has it."""
        is_known = len(word) > 1 or any(self._searcher.doc_freq(field, stem) for field in _WEIGHTS)
        return len(stem) in _TYPO_LETTERS and not is_known

    def _match(self, stem: str, is_typo: bool) -> tantivy.Query:
        def within(field: str) -> tantivy.Query:
            if is_typo:
                return tantivy.Query.fuzzy_term_query(self._schema, field, stem)
            return tantivy.Query.term_query(self._schema, field, stem, "freq")

        return _any_of([tantivy.Query.boost_query(within(f), w) for f, w in _WEIGHTS.items()])


def _any_of(queries: list[tantivy.Query]) -> tantivy.Query:
    return tantivy.Query.boolean_query([(tantivy.Occur.Should, query) for query in queries])


def _key(address: tantivy.DocAddress) -> tuple[int, int]:
    return address.segment_ord, address.doc


def _head_of(signature: Signature) -> _Head:
    """Collect a tool's name and summary. One with a short name and few ids gets a higher prior."""
    contract, name = signature.contract, frozenset(stems_of(signature.contract.path[-1]))
    needed = sum(member.required for member in signature.arguments if member.name != "body")
    prior = (len(name) or 1) ** -0.15 / (1 + needed / 20) * (0.6 if contract.deprecated else 1)
    return _Head(name, frozenset(stems_of(signature.gist)), prior)


def _fields_of(signature: Signature, head: _Head) -> dict[str, str]:
    group = stems_of(" ".join(signature.contract.path[:-1]))
    stems = (
        {*group, *head.name, *head.summary},
        stems_of(plain(signature.contract.description[:2000])),
        stems_of(" ".join(_input_texts(signature.takes))[:4000]),
    )
    return dict(zip(_WEIGHTS, map(" ".join, stems), strict=True))


def _input_texts(form: Form, level: int = 0) -> Iterator[str]:
    """Yield the names, descriptions and listed values in a tool's input, for the index."""
    match form:
        case Object(members) if level < 3:
            for member in members:
                yield f"{member.name} {member.description[:150] if level < 2 else ''}"
                yield from _input_texts(member.form, level + 1)
        case Union(options):
            for option in options[:20]:
                yield from _input_texts(option, level)
        case Constant(value):
            yield str(value)


def _by_name(signatures: Sequence[Signature]) -> dict[str, Signature]:
    """Map each name to its tool, and also the name without its group, if no other has that."""
    short: dict[str, list[Signature]] = defaultdict(list)
    for signature in signatures:
        if len(stems_of(own := signature.contract.path[-1])) > 1:
            short[_name_key(own)].append(signature)
    found = {name: only for name, (only, *others) in short.items() if not others}
    found |= {_name_key(".".join(signature.path)): signature for signature in signatures}
    return found | {signature.contract.name.lower(): signature for signature in signatures}


def _name_key(name: str) -> str:
    return name.lower().translate(str.maketrans("./-", "___"))
