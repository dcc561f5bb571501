"""Split text into words and stems. Tantivy serves here as a library of stemmers, with no index."""

from collections.abc import Iterable

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer


def analyzer(*, fold: bool = False, stop: Iterable[str] = (), stem: str = "") -> TextAnalyzer:
    """Make an analyzer that gives words in lower case.

    `fold` drops accents and very long words. `stop` names the languages whose stop words are
    dropped, and `stem` the one whose stemmer is used.
    """
    filters = [Filter.lowercase()]
    if fold:
        filters = [Filter.remove_long(100), *filters, Filter.ascii_fold()]
    filters += map(Filter.stopword, stop)
    if stem:
        filters.append(Filter.stemmer(stem))
    builder = TextAnalyzerBuilder(Tokenizer.simple())
    for step in filters:
        builder = builder.filter(step)
    return builder.build()
