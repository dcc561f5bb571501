"""UTCP's `post_processing`: drop keys from results, or shorten their strings."""

from collections.abc import Collection
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import Field, NonNegativeInt

from .templates import Model


class _Selective(Model):
    exclude_tools: frozenset[str] = frozenset()
    only_include_tools: frozenset[str] = frozenset()
    exclude_manuals: frozenset[str] = frozenset()
    only_include_manuals: frozenset[str] = frozenset()

    def covers(self, manual: Collection[str], tool: Collection[str]) -> bool:
        """Return whether this applies to a tool, given all names of it and of its manual."""
        choices = (
            (tool, self.only_include_tools, self.exclude_tools),
            (manual, self.only_include_manuals, self.exclude_manuals),
        )
        return all(
            excluded.isdisjoint(names) and not (included and included.isdisjoint(names))
            for names, included, excluded in choices
        )


class FilterDict(_Selective):
    tool_post_processor_type: Literal["filter_dict"]
    exclude_keys: frozenset[str] = frozenset()
    only_include_keys: frozenset[str] = frozenset()

    def apply(self, data: Any) -> Any:
        if self.exclude_keys:
            data = self._without(data)
        return self._only(data) if self.only_include_keys else data

    def _without(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {k: self._without(v) for k, v in data.items() if k not in self.exclude_keys}
        if isinstance(data, list):
            return [item for item in map(self._without, data) if item not in ({}, [])]
        return data

    def _only(self, data: Any) -> Any:
        """Keep the named keys, and the objects and lists that lead to one."""
        if isinstance(data, list):
            return [item for item in map(self._only, data) if _holds_something(item)]
        if not isinstance(data, dict):
            return data
        kept = {}
        for key, value in data.items():
            if key in self.only_include_keys:
                kept[key] = self._only(value) if isinstance(value, dict) else value
            elif _holds_something(inner := self._only(value)):
                kept[key] = inner
        return kept


class LimitStrings(_Selective):
    tool_post_processor_type: Literal["limit_strings"]
    limit: NonNegativeInt = 10_000

    def apply(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {key: self.apply(value) for key, value in data.items()}
        if isinstance(data, list):
            return [self.apply(item) for item in data]
        return data[: self.limit] if isinstance(data, str) else data


Processor: TypeAlias = Annotated[
    FilterDict | LimitStrings, Field(discriminator="tool_post_processor_type")
]


def _holds_something(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)
