"""Find tools from a description of their job."""

import re
from collections.abc import Sequence

import tantivy

from .forms import Object
from .signatures import Signature

_WEIGHTS = {"about": 1.0, "inputs": 0.3}
_MOST_TERMS = 40
# Each costs an automaton, whose size grows faster than the word.
_MOST_SLIPS = 5
_SLIP_LETTERS = range(5, 31)

# An API and the person who asks for it seldom choose the same verb.
_SYNONYMS = [
    "get fetch read retrieve show lookup load",
    "search find query lookup",
    "list enumerate browse",
    "create add make new insert register",
    "update edit change modify set rename",
    "delete remove erase drop destroy",
    "cancel abort stop",
    "send post publish",
]
_SYNONYM_WEIGHT = 0.4

_ANALYZER = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    .filter(tantivy.Filter.lowercase())
    .filter(tantivy.Filter.ascii_fold())
    .filter(tantivy.Filter.stopword("english"))
    .filter(tantivy.Filter.stemmer("english"))
    .build()
)


class Finder:
    """BM25 over names, descriptions and inputs, in memory."""

    def __init__(self, signatures: Sequence[Signature]) -> None:
        self._signatures = signatures
        self._by_name = {
            name.lower(): signature
            for signature in signatures
            for name in (signature.contract.name, ".".join(signature.path))
        }
        self._synonyms = [set(_ANALYZER.analyze(group)) for group in _SYNONYMS]
        builder = tantivy.SchemaBuilder()
        builder.add_integer_field("position", stored=True)
        for field in _WEIGHTS:
            builder.add_text_field(field, tokenizer_name="words", index_option="freq")
        self._schema = builder.build()
        index = tantivy.Index(self._schema)
        index.register_tokenizer("words", _ANALYZER)
        writer = index.writer(heap_size=15_000_000, num_threads=1)
        for position, signature in enumerate(signatures):
            writer.add_document(tantivy.Document(position=position, **_fields_of(signature)))
        writer.commit()
        writer.wait_merging_threads()
        index.reload()
        self._searcher = index.searcher()

    def find(self, query: str) -> Sequence[Signature]:
        """Every match, best first. An empty query matches all, in the registry's order."""
        query = query.strip().removeprefix("tools.")
        if query in ("", "*") or not self._signatures:
            return self._signatures
        terms = self._terms(query)
        slips = [term for term in terms if self._may_be_slip(term)][:_MOST_SLIPS]
        clauses = [
            (
                tantivy.Occur.Should,
                tantivy.Query.boost_query(self._match(field, term, term in slips), weight * boost),
            )
            for term, weight in terms.items()
            for field, boost in _WEIGHTS.items()
        ]
        hits = self._searcher.search(tantivy.Query.boolean_query(clauses), len(self._signatures))
        found = [self._signatures[self._searcher.doc(at)["position"][0]] for _, at in hits.hits]
        if named := self._by_name.get(query.lower()):
            return [named, *(signature for signature in found if signature is not named)]
        return found

    def _terms(self, query: str) -> dict[str, float]:
        terms = _ANALYZER.analyze(_spaced(query))[:_MOST_TERMS]
        related = [word for group in self._synonyms if group & set(terms) for word in group]
        return dict.fromkeys(related, _SYNONYM_WEIGHT) | dict.fromkeys(terms, 1.0)

    def _may_be_slip(self, term: str) -> bool:
        """A word that no tool has may be a slip of one letter."""
        is_known = any(self._searcher.doc_freq(field, term) for field in _WEIGHTS)
        return len(term) in _SLIP_LETTERS and not is_known

    def _match(self, field: str, term: str, is_slip: bool) -> tantivy.Query:
        if is_slip:
            return tantivy.Query.fuzzy_term_query(self._schema, field, term)
        return tantivy.Query.term_query(self._schema, field, term, "freq")


def _fields_of(signature: Signature) -> dict[str, str]:
    members = signature.takes.members if isinstance(signature.takes, Object) else ()
    inputs = " ".join(f"{member.name} {member.description}" for member in members)
    # The name counts twice. As a field of its own it would make a common word look rare.
    name = signature.contract.name
    texts = (f"{name} {name} {signature.contract.description}", inputs)
    return {field: _spaced(text[:4000]) for field, text in zip(_WEIGHTS, texts, strict=True)}


def _spaced(text: str) -> str:
    """Part camelCase, and drop what UTF-8 cannot hold."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[\ud800-\udfff]", " ", text)
