"""Hooks: the operator's functions that wrap every call."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from ..schemas import decode_json, encode_json
from .context import Context


@dataclass(slots=True)
class Call:
    """A call as a hook sees it: authorised and within its limits, but not yet validated."""

    name: str
    input: dict[str, Any]
    """The arguments as JSON data. A hook may change them before it proceeds."""
    context: Context


Proceed: TypeAlias = Callable[[Call], Awaitable[Any]]
Hook: TypeAlias = Callable[[Call, Proceed], Awaitable[Any]]


async def run_hooks(
    hooks: Sequence[Hook], call: Call, run: Callable[[dict[str, Any]], Awaitable[Any]]
) -> Any:
    """Pass a call through each hook, the first outermost, and then to `run`."""
    name, outputs = call.name, {}

    async def proceed_from(position: int, call: Call) -> Any:
        if call.name != name:
            raise TypeError("A hook cannot rename a call. Use `call.context.call(name, input)`.")
        if position < len(hooks):
            return await hooks[position](call, lambda call: proceed_from(position + 1, call))
        output = await run(call.input)
        text = encode_json(output)
        outputs[text] = output
        return decode_json(text)

    text = encode_json(await proceed_from(0, call))
    # Only an unchanged output keeps its MCP content blocks, which would still hold the old text.
    return outputs[text] if text in outputs else decode_json(text)
