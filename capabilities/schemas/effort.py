"""Bound the work of validating a recursive type, where faults and union choices multiply."""

import time
from contextvars import ContextVar
from dataclasses import dataclass

from pydantic_core import PydanticCustomError
from pydantic_core import core_schema as core

from .core import Node

COUNTED = "fanlight_counted"
"""Marks the errors and the steps of a path that counting adds. No caller should see them."""

_FAILED = object()
# A function's argument and an error's input are both whole copies. This drops the value first.
_DROP = core.with_default_schema(
    core.typed_dict_schema({}, extra_behavior="ignore"), default=None, on_error="default"
)


class OutOfTries(Exception):
    """Unions tried too many choices. It is no `ValueError`, after which they would try another."""


@dataclass(slots=True)
class _Allowance:
    tries: int
    deadline: float


_allowance: ContextVar[_Allowance] = ContextVar("allowance")


def allow(tries: int, seconds: float) -> None:
    """Limit the next validation. CPU time counts too, since one try may read a huge value."""
    _allowance.set(_Allowance(tries, time.thread_time() + seconds))


def count_try() -> tuple[Node, str]:
    """Return a choice for a union that never fits, and that spends one of the allowed tries."""

    def spend(_: object) -> None:
        allowance = _allowance.get()
        allowance.tries -= 1
        if allowance.tries < 0 or time.thread_time() > allowance.deadline:
            raise OutOfTries
        raise PydanticCustomError(COUNTED, "")

    return core.chain_schema([_DROP, core.no_info_plain_validator_function(spend)]), COUNTED


def count_failure(node: Node) -> Node:
    """Spend one try whenever a value does not fit."""
    return core.union_schema([(node, COUNTED), count_try()], mode="left_to_right")


def brief(node: Node) -> Node:
    """Give one error for a value, however many faults it holds."""

    def check(value: object) -> object:
        if value is _FAILED:
            raise ValueError("This value is not valid. Send a smaller part of it to learn why")
        return value

    failed = core.no_info_after_validator_function(lambda _: _FAILED, _DROP)
    attempt = core.union_schema([node, failed], mode="left_to_right")
    return core.chain_schema([attempt, core.no_info_plain_validator_function(check)])
