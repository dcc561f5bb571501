"""Hooks: the operator's functions that wrap every call."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from ..definition.contracts import AnyContract
from ..schemas import decoded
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
    hooks: Sequence[Hook],
    contract: AnyContract,
    call: Call,
    run: Callable[[dict[str, Any]], Awaitable[Any]],
) -> Any:
    """Pass a call through each hook, the first outermost, and then to `run`."""
    handlers_output: object = object()

    async def proceed_from(position: int, call: Call) -> Any:
        nonlocal handlers_output
        if call.name != contract.name:
            raise TypeError("A hook cannot rename a call. Use `call.context.call(name, input)`.")
        if position < len(hooks):
            return await hooks[position](call, lambda call: proceed_from(position + 1, call))
        handlers_output = decoded(await run(call.input))
        return handlers_output

    output = await proceed_from(0, call)
    # Clients rely on the output schema, whoever made the result.
    return output if output is handlers_output else contract.output.dump(output)
