"""Find the names that a mistyped one is close to."""

from collections.abc import Iterable

_COMPARED_CHARS = 128


def closest(wrong: str, names: Iterable[str], limit: int, least: float = 0.6) -> dict[str, float]:
    """Return the closest names, best first, each with its likeness from `least` to 1."""
    from rapidfuzz import fuzz, process  # A start should not wait for it.

    found = process.extract(
        wrong[:_COMPARED_CHARS],
        list(names),
        scorer=fuzz.ratio,
        processor=str.casefold,
        limit=limit,
        score_cutoff=100 * least,
    )
    return {name: score / 100 for name, score, _ in found}
