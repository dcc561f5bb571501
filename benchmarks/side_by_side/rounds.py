"""Alternate the subjects, take medians, and print them."""

import operator
import statistics
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

T = TypeVar("T")


def alternate(subjects: Mapping[str, Callable[[], T]], rounds: int) -> dict[str, list[T]]:
    """One unrecorded round warms each subject. The order flips, so that drift hits all alike."""
    samples: dict[str, list[T]] = {name: [] for name in subjects}
    for number in range(rounds + 1):
        for name in subjects if number % 2 else reversed(list(subjects)):
            samples[name].append(subjects[name]())
    return {name: taken[1:] for name, taken in samples.items()}


def medians(subjects: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    return {name: statistics.median(taken) for name, taken in alternate(subjects, rounds).items()}


def verdict(ratio: float, target: str) -> str:
    """`target` is such as ">= 3", or empty where there is none."""
    if not target:
        return ""
    sign, bound = target.split()
    is_met = {">=": operator.ge, "<=": operator.le}[sign](ratio, float(bound))
    return f"{target}x, {'met' if is_met else 'MISSED'}"


def header(*titles: str) -> None:
    print()
    row(titles)
    row(["---"] * len(titles))


def row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
