"""Turn what an identity provider says of a caller, such as its groups and roles, into scopes."""

import json
from collections.abc import Iterator, Mapping
from typing import Annotated, TypeAlias

from pydantic import AfterValidator, BeforeValidator

from fanlight.capabilities import Caller
from fanlight.capabilities.calls.callers import EVERY_SCOPE
from fanlight.capabilities.definition.contracts import checked_scope
from fanlight.capabilities.features.settings import COMMA_SEPARATED

EVERYONE = "*"
_SPACE_SEPARATED = ("scope", "scp")


class _Hashable(dict[str, list[str]]):
    """Settings are the keys of caches."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self))


def _condition(text: str) -> str:
    claim, _, value = text.partition(":")
    if text != EVERYONE and not (claim and value):
        raise ValueError('write "CLAIM:VALUE", such as "groups:staff", or "*" for all who sign in')
    return text


HeldScope: TypeAlias = Annotated[
    str, AfterValidator(lambda text: text if text == EVERY_SCOPE else checked_scope(text))
]
GrantsTable: TypeAlias = Annotated[
    dict[Annotated[str, AfterValidator(_condition)], Annotated[list[HeldScope], COMMA_SEPARATED]],
    BeforeValidator(lambda value: json.loads(value) if isinstance(value, str) else value),
    AfterValidator(_Hashable),
]


class Grants:
    """The grants that are in force. `table` is replaced when fanlight.toml changes."""

    def __init__(self, table: GrantsTable) -> None:
        self.table = table

    @property
    def scopes(self) -> set[str]:
        return {scope for given in self.table.values() for scope in given}

    def added_to(self, caller: Caller) -> Caller:
        """Add the scopes that a caller's claims earn. A key has only those that it was given."""
        if not (self.table and caller.authenticated) or caller.credential == "key":
            return caller
        claims = {**caller.claims, "email": caller.email}
        met = self.table.keys() & {EVERYONE, *_conditions(claims, "")}
        return caller.with_scopes([scope for condition in met for scope in self.table[condition]])


def _conditions(value: object, path: str) -> Iterator[str]:
    """Yield `path:value` for all that a claim holds. A table's keys count, as roles may be so."""
    if isinstance(value, Mapping):
        for name, inner in value.items():
            if path and inner:
                yield f"{path}:{name}"
            yield from _conditions(inner, f"{path}.{name}" if path else name)
    elif isinstance(value, list | tuple | set | frozenset):
        for item in value:
            yield from _conditions(item, path)
    elif isinstance(value, str):
        yield from (f"{path}:{v}" for v in (value.split() if path in _SPACE_SEPARATED else [value]))
    elif value is not None:
        yield f"{path}:{str(value).lower()}"
