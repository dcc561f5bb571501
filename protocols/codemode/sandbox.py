"""The service that runs programs."""

from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from typing import Any

from fanlight.capabilities import Busy, Context, TooLarge
from fanlight.capabilities.dispatch import Dispatcher

from .options import SandboxOptions
from .outcomes import Execution
from .pool import Pool
from .run import NotTaken, Run
from .toolbox import toolbox_of
from .wire import Language, Program


class Sandbox:
    def __init__(self, pool: Pool, options: SandboxOptions) -> None:
        self._pool = pool
        self._options = options

    async def run(
        self, code: str, language: Language, dispatcher: Dispatcher, context: Context
    ) -> Execution:
        """Run a program whose tool calls are made as `context`'s caller."""
        if (size := len(code.encode())) > self._options.code_bytes:
            raise TooLarge(
                f"The program is {size:,} bytes, and the limit is {self._options.code_bytes:,}. "
                "Fetch data with tools instead of pasting it in."
            )
        inner = context.for_program()
        toolbox = toolbox_of(dispatcher.registry.visible(inner))
        wants_interfaces = "__interfaces" in code or "__getToolInterface" in code
        program = Program(
            code=code,
            language=language,
            tools=toolbox.listed,
            groups=toolbox.groups,
            interfaces=toolbox.interfaces if wants_interfaces else {},
        )

        def call(name: str, arguments: object) -> Awaitable[Any]:
            return dispatcher.call(name, arguments, inner)

        for _ in range(self._options.workers + 1):
            worker = await self._pool.acquire(context.caller.id)
            try:
                return await Run(worker, toolbox, call, self._options).finish(program)
            except NotTaken:
                continue
            finally:
                self._pool.release(worker, context.caller.id)
        raise Busy("No sandbox worker answered. Try again in 5 s.", retry_after=5)


@asynccontextmanager
async def open_sandbox(options: SandboxOptions) -> AsyncIterator[Sandbox]:
    """Opening waits for nothing. Closing ends every worker."""
    pool = Pool(options)
    try:
        yield Sandbox(pool, options)
    finally:
        await pool.close()
