"""Cut a signature to a size, keeping what a program is most likely to need."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

from fanlight.capabilities.schemas import encode_json

from .forms import ANY, OBJECT, Array, Constant, Form, Member, Object, Scalar, Tuple, Union, union
from .prose import cut, plain
from .signatures import Signature

_INPUT_SHARE = 0.7
_MOST_CHOICES = 10
_CENTRAL = re.compile(
    r"id|name|title|login|email|number|status|state|type|amount|currency|data|items|text|body"
)
_LINK = re.compile(r"(?<!html)_(url|uri)$|Ur[il]$|^_|node_id")
_UNENDED = re.compile(r"(?<=\w)\n\n")


@dataclass(frozen=True)
class _Detail:
    """Limits a signature: `widths` has the most members for each level of objects that is shown."""

    widths: tuple[int, ...]
    note_length: int = 0
    is_input: bool = False

    def of(self, form: Form, level: int = 0) -> Form:
        match form:
            case Object(members, rest) if members or level >= len(self.widths):
                if level >= len(self.widths):
                    return OBJECT
                kept = self._chosen(members, self.widths[level])
                shown = tuple(
                    self._member(member, level) for member in members if member.name in kept
                )
                return Object(shown, ANY if rest or len(shown) < len(members) else None)
            case Object(_, rest):
                return Object((), rest and self.of(rest, level + 1))
            case Array(item):
                return Array(self.of(item, level))
            case Tuple(items):
                return Tuple(tuple(self.of(item, level) for item in items))
            case Union(options):
                most = _MOST_CHOICES if isinstance(options[0], Constant) else 2 + len(self.widths)
                more = Scalar("string") if isinstance(options[0], Constant) else OBJECT
                choices = [self.of(option, level) for option in options[:most]]
                return union(choices + [more] * (len(options) > most))
        return form

    def _chosen(self, members: tuple[Member, ...], width: int) -> set[str]:
        def rank(member: Member) -> tuple[bool, ...]:
            return not self._needs(member), *_obscurity(member.name), not member.required

        ranked = sorted(members, key=rank)
        return {m.name for place, m in enumerate(ranked) if place < width or self._needs(m)}

    def _needs(self, member: Member) -> bool:
        return self.is_input and (member.required or member.name == "body")

    def _member(self, member: Member, level: int) -> Member:
        # A body is only the wrapper of the real arguments.
        inner = level if self.is_input and member.name == "body" and not level else level + 1
        has_note = self.note_length and not level
        note = cut(plain(member.description), self.note_length) if has_note else ""
        return replace(member, form=self.of(member.form, inner), description=note)


@lru_cache(maxsize=4096)
def _obscurity(name: str) -> tuple[bool, bool]:
    return not _CENTRAL.fullmatch(name), bool(_LINK.search(name))


_INPUTS = [
    _Detail(widths, note_length, is_input=True)
    for widths, note_length in (
        ((99, 30, 12), 200),
        ((99, 12, 6), 110),
        ((60, 8), 60),
        ((60, 8, 4), 0),
        ((60, 6), 0),
        ((60, 3), 0),
        ((60,), 0),
        ((20,), 0),
        ((8,), 0),
        ((0,), 0),
        ((), 0),
    )
]
_OUTPUTS = [
    _Detail(widths)
    for widths in (
        *((99, 30, 12), (60, 24, 4), (60, 10), (40, 5), (28, 4), (20, 3), (10, 10)),
        *((20,), (12,), (6,), ()),
    )
]


def shortened(signature: Signature, language: str, room: int) -> str:
    """Write a signature in at most `room` bytes of JSON, unless even its bare call is longer."""
    paragraphs = _UNENDED.sub(". ", plain(signature.contract.description[:2000]))
    about = signature.described(cut(paragraphs, min(room // 8, 300)))

    def write(takes: Form, gives: Form) -> str:
        return signature.written(language, takes, gives, about)

    def fitting(form: Form, details: list[_Detail], fits: Callable[[Form], bool]) -> Form:
        return next(filter(fits, (detail.of(form) for detail in details)), ANY)

    least = size_of(write(ANY, _OUTPUTS[0].of(signature.gives))) - size_of(write(ANY, ANY))
    share = max(room * _INPUT_SHARE, room - least)
    takes = fitting(signature.takes, _INPUTS[:-2], lambda form: size_of(write(form, ANY)) <= share)
    if takes == ANY:
        takes = fitting(
            signature.takes, _INPUTS[-3:], lambda form: size_of(write(form, ANY)) <= room
        )
    return write(
        takes, fitting(signature.gives, _OUTPUTS, lambda f: size_of(write(takes, f)) <= room)
    )


def size_of(data: object) -> int:
    return len(encode_json(data))
