"""Random type hints, each with a source of JSON values that fit it or nearly do."""

import dataclasses
import datetime as dt
import enum
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import reduce
from operator import or_
from random import Random
from typing import Annotated, Any, Literal, NamedTuple, NotRequired
from uuid import UUID

import pydantic
from pydantic import AfterValidator, ConfigDict, Field, create_model
from typing_extensions import TypedDict


class Kind(NamedTuple):
    hint: Any
    draw: Callable[[], Any]


class Rank(enum.IntEnum):
    LOW = 1


class Mixed(enum.Enum):
    ONE = 1
    TEXT = "a"


class Tree(pydantic.BaseModel, extra="forbid"):
    size: int
    children: list["Tree"] = []


NUMBERS = [0, 1, 2, -3, 1.0, 2.0, 0.5, 1.25, 1.125, 1000, 2**53 + 1, 10**30, 1e18, 1e22]
NUMERALS = ["0", "1", "-3", "0.5", "1.25", "1.125", "1000", "a"]
TEXTS = ["", "a", "ab", "abc", "1", "true"]
TIMES = ["2024-02-29T10:00:00Z", "2024-02-29T10:00:00.5+02:00", "2024-02-29T10:00:00"]
UUIDS = [f"12345678-1234-{version}234-8234-123456789abc" for version in (1, 4)]
STRAYS = [None, True, 1, 1.5, "a", [], {}, [[1]], {"a": 1}]

KEYS = [
    (str, TEXTS),
    (int, NUMERALS),
    (pydantic.StrictInt, NUMERALS),
    (pydantic.PositiveInt, NUMERALS),
    (float, NUMERALS),
    (Decimal, NUMERALS),
    (bool, TEXTS),
    (Annotated[str, Field(pattern="^a", max_length=2)], TEXTS),
    (Literal["a", "ab"], TEXTS),
    (Literal[0, 1], NUMERALS),
    (Rank, NUMERALS),
    (Mixed, TEXTS),
    (UUID, UUIDS),
    (dt.date, ["2024-02-29", "2023-02-29"]),
]
SCALARS = [
    *((hint, NUMBERS) for hint in (int, float, pydantic.StrictInt, pydantic.StrictFloat, Rank)),
    (Annotated[int, Field(ge=1, lt=1000, multiple_of=2)], NUMBERS),
    (Annotated[int | float, Field(gt=1)], NUMBERS),
    (Annotated[int, AfterValidator(int), Field(le=1)], NUMBERS),
    (Literal[1, "a", None], [*NUMBERS, *TEXTS]),
    (Mixed, [1, 1.0, "a"]),
    (Decimal, NUMBERS + NUMERALS),
    (Annotated[Decimal, Field(gt=0, max_digits=4, decimal_places=2)], NUMBERS + NUMERALS),
    (Annotated[Decimal, Field(max_digits=3)], NUMBERS + NUMERALS),
    (Annotated[Decimal, Field(le=1)], NUMBERS + NUMERALS),
    (bool, [True, False]),
    (str, TEXTS),
    (Annotated[str, Field(min_length=1, max_length=2)], TEXTS),
    (Annotated[bytes, Field(max_length=2)], TEXTS),
    *((hint, TIMES) for hint in (dt.datetime, pydantic.AwareDatetime, pydantic.NaiveDatetime)),
    (dt.date, ["2024-02-29", "2023-02-29"]),
    (UUID, UUIDS),
    (pydantic.UUID4, UUIDS),
]
OTHERS = [
    (Any, STRAYS),
    (set[Any], [[1, "a"], [[1]], [{}]]),
    (Annotated[str | list[int], Field(min_length=1)], ["", "a", [], [1]]),
]
TREES = [{"size": 1, "children": [{"size": size}]} for size in (2, 2.0, "a")]


class Maker:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.recurses = False

    def kind(self, depth: int) -> Kind:
        if depth == 0:
            return self._among(SCALARS + OTHERS)
        makers = [self.kind, self._list, self._set, self._tuple, self._dict, self._union]
        makers += [self._tagged, self._model, self._dataclass, self._typed_dict, self._tree]
        hint, draw = self.random.choice(makers)(depth - 1)
        return Kind(hint, lambda: self.random.choice(STRAYS) if self._chance(0.05) else draw())

    def _chance(self, odds: float) -> bool:
        return self.random.random() < odds

    def _among(self, table: list) -> Kind:
        hint, values = self.random.choice(table)
        return Kind(hint, lambda: self.random.choice(values))

    def _some(self, kind: Kind) -> list:
        return [kind.draw() for _ in range(self.random.randrange(3))]

    def _tree(self, _: int) -> Kind:
        self.recurses = True
        return self._among([(Tree, TREES)])

    def _list(self, depth: int) -> Kind:
        item = self.kind(depth)
        hints = [list[item.hint], Sequence[item.hint], tuple[item.hint, ...]]
        size = self.random.choice([Field(), Field(min_length=1), Field(max_length=1)])
        return Kind(Annotated[self.random.choice(hints), size], lambda: self._some(item))

    def _set(self, _: int) -> Kind:
        item = self._among(SCALARS)
        return Kind(self.random.choice([set, frozenset])[item.hint], lambda: self._some(item))

    def _tuple(self, depth: int) -> Kind:
        first, second = self.kind(depth), self.kind(0)
        return Kind(tuple[first.hint, second.hint], lambda: [first.draw(), *self._some(second)])

    def _dict(self, depth: int) -> Kind:
        key, value = self._among(KEYS), self.kind(depth)
        return Kind(dict[key.hint, value.hint], lambda: {k: value.draw() for k in self._some(key)})

    def _union(self, depth: int) -> Kind:
        first, second = self.kind(depth), self.kind(depth)
        hint = Annotated[first.hint, ""] | second.hint
        return Kind(hint, lambda: self.random.choice([first, second]).draw())

    def _tagged(self, depth: int) -> Kind:
        alias = self.random.choice([None, "Tag"])
        choices = {}
        for tag in self.random.choice([("a", "b"), (1, 2)]):
            field = Field(self.random.choice([tag, ...]), alias=alias)
            choices[tag] = self._model(depth, tag=(Literal[tag], field))

        def draw() -> dict:
            tag = self.random.choice(list(choices))
            return choices[tag].draw() | ({} if self._chance(0.3) else {alias or "tag": tag})

        union = reduce(or_, (choice.hint for choice in choices.values()))
        return Kind(Annotated[union, Field(discriminator="tag")], draw)

    def _fields(self, depth: int) -> tuple[Any, Any, Callable[[], dict]]:
        """The hints of a required and an optional field, and a source of objects."""
        first, second = self.kind(depth), self.kind(0)
        name = self.random.choice(["first", "firstOne"])

        def draw() -> dict:
            odds = [(name, first, 0.9), ("second", second, 0.4), ("stray", second, 0.1)]
            return {key: kind.draw() for key, kind, odd in odds if self._chance(odd)}

        return Annotated[first.hint, Field(alias=name)], second.hint, draw

    def _config(self) -> ConfigDict:
        extra = self.random.choice(["forbid", "ignore", "allow"])
        return ConfigDict(extra=extra, strict=self._chance(0.4))

    def _configured(self, kind: type) -> type:
        return pydantic.with_config(self._config())(kind) if self._chance(0.5) else kind

    def _model(self, depth: int, **more: Any) -> Kind:
        first, second, draw = self._fields(depth)
        fields = {"first": (first, ...), "second": (second, None), **more}
        return Kind(create_model("Model", __config__=self._config(), **fields), draw)

    def _dataclass(self, depth: int) -> Kind:
        first, second, draw = self._fields(depth)
        made = dataclasses.make_dataclass("Data", [("first", first), ("second", second, None)])
        return Kind(self._configured(made), draw)

    def _typed_dict(self, depth: int) -> Kind:
        first, second, draw = self._fields(depth)
        made = TypedDict("Typed", {"first": first, "second": NotRequired[second]})  # noqa: UP013
        return Kind(self._configured(made), draw)
