"""The service that runs programs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from fanlight.capabilities import Busy, Context, TooLarge, inject
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.turns import Turns
from fanlight.capabilities.features.declarations import OneShot

from ..catalogue.toolbox import toolbox_of
from ..settings import CodeModeSettings
from ..wire import Language, Program
from .outcomes import Execution
from .pool import Pool
from .run import NotTaken, Run

# The longest that an answer waits for the writes that its program left behind.
WRITE_SECONDS = 60.0


class Sandbox:
    """Runs programs on a pool of workers, and sees their writes to the end."""

    def __init__(self, pool: Pool, settings: CodeModeSettings) -> None:
        self._pool = pool
        self._settings = settings
        self._turns = Turns(rest=1)
        self._writes: set[asyncio.Task[None]] = set()

    async def run(
        self, code: str, language: Language, dispatcher: Dispatcher, context: Context
    ) -> Execution:
        """Run a program whose tool calls are made as `context`'s caller."""
        if (size := len(code.encode())) > self._settings.program_code_bytes:
            raise TooLarge(
                f"The program is {size:,} bytes, "
                f"and the limit is {self._settings.program_code_bytes:,}. "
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
        for _ in range(self._settings.sandbox_workers + 1):
            worker = await self._pool.acquire(context.caller.id)
            run = Run(worker, toolbox, dispatcher, context, self._turns, self._settings)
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
async def open_sandbox(
    settings: CodeModeSettings = inject(), one_shot: OneShot = inject()
) -> AsyncIterator[Sandbox]:
    """Open the sandbox. Its workers start in the background, or else for the first program."""
    async with aclosing(Sandbox(Pool(settings, prewarm=not one_shot), settings)) as sandbox:
        yield sandbox
