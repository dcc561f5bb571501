"""The service that runs programs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from fanlight.capabilities import Busy, Context, TooLarge
from fanlight.capabilities.dispatch import Dispatcher
from fanlight.capabilities.turns import Turns

from .options import SandboxOptions
from .outcomes import Execution
from .pool import Pool
from .run import NotTaken, Run
from .toolbox import toolbox_of
from .wire import Language, Program

# The longest that an answer waits for the writes that its program left behind.
WRITE_SECONDS = 60.0


class Sandbox:
    def __init__(self, pool: Pool, options: SandboxOptions) -> None:
        self._pool = pool
        self._options = options
        self._turns = Turns(rest=1)
        self._writes: set[asyncio.Task[None]] = set()

    async def run(
        self, code: str, language: Language, dispatcher: Dispatcher, context: Context
    ) -> Execution:
        """Run a program whose tool calls are made as `context`'s caller."""
        if (size := len(code.encode())) > self._options.code_bytes:
            raise TooLarge(
                f"The program is {size:,} bytes, and the limit is {self._options.code_bytes:,}. "
                "Fetch data with tools instead of pasting it in."
            )
        toolbox = toolbox_of(dispatcher.registry.visible(context.for_program()))
        wants_interfaces = "__interfaces" in code or "__getToolInterface" in code
        program = Program(
            code=code,
            language=language,
            tools=toolbox.listed,
            groups=toolbox.groups,
            interfaces=toolbox.interfaces if wants_interfaces else {},
        )
        for _ in range(self._options.workers + 1):
            worker = await self._pool.acquire(context.caller.id)
            run = Run(worker, toolbox, dispatcher, context, self._turns, self._options)
            try:
                await run.play(program)
            except NotTaken:
                continue
            finally:
                self._pool.release(worker, context.caller.id)
                for write in run.writes:
                    self._writes.add(write)
                    write.add_done_callback(self._writes.discard)
            return await run.outcome(program, min(dispatcher.timeout, WRITE_SECONDS))
        raise Busy("No sandbox worker answered. Try again in 5 s.", retry_after=5)

    async def aclose(self) -> None:
        """End every program, and wait for their writes, each of which has a timeout."""
        await self._pool.close()
        if self._writes:
            await asyncio.wait(self._writes)


@asynccontextmanager
async def open_sandbox(options: SandboxOptions) -> AsyncIterator[Sandbox]:
    """Opening waits for nothing."""
    async with aclosing(Sandbox(Pool(options), options)) as sandbox:
        yield sandbox
