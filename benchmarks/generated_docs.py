"""Docs of any size for the benchmarks, the same each time."""

import itertools
import random
from pathlib import Path

COMMON = "the of to and a in is for that with it as on you can be this by or an are if".split()  # noqa: SIM905
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


class Writer:
    """Prose whose words follow Zipf's law, about 5.4 kB a page."""

    def __init__(self) -> None:
        self._random = rng = random.Random(1)
        made = ("".join(rng.choices(SYLLABLES, k=rng.randint(2, 4))) for _ in range(80_000))
        self._words = COMMON + list(dict.fromkeys(made))
        self._weights = list(itertools.accumulate(1 / (n + 2) for n in range(len(self._words))))

    def words(self, count: int) -> str:
        return " ".join(self._random.choices(self._words, cum_weights=self._weights, k=count))

    def page(self, pages: int) -> str:
        parts = [f"---\ndescription: {self.words(10)}\n---\n# {self.words(3).title()}"]
        for _ in range(6):
            link = f"[{self.words(2)}](../{path_of(self._random.randrange(pages))})"
            parts += [
                f"## {self.words(3).capitalize()}",
                f"{self.words(35).capitalize()}. {self.words(30).capitalize()} {link}.",
                f"{self.words(30).capitalize()} `{self.words(1)}` {self.words(18)}.",
                f"```sh\n{self.words(8)}\n```",
            ]
        return "\n\n".join(parts) + "\n"

    def query(self) -> str:
        """Keywords or a question, in the proportions in which the pages use their words."""
        return self.words(self._random.choice((2, 3, 4, 8, 10)))


def path_of(number: int) -> str:
    return f"part-{number // 100}/page-{number}.md"


def generate(folder: Path, pages: int) -> int:
    writer, size = Writer(), 0
    for number in range(pages):
        file = folder / path_of(number)
        file.parent.mkdir(parents=True, exist_ok=True)
        size += file.write_text(writer.page(pages))
    return size
