"""The service that runs programs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from fanlight.capabilities import (
    Busy,
    Context,
    Failure,
    InvalidInput,
    TooLarge,
    inject,
)
from fanlight.capabilities.calls.dispatch import Dispatcher
from fanlight.capabilities.calls.events import CallState
from fanlight.capabilities.calls.mailbox import Mailbox
from fanlight.capabilities.features.declarations import OneShot

from ..catalogue.toolbox import Toolbox, toolbox_of, wants_interfaces
from ..settings import CodeModeSettings
from ..wire import Language, Program, Start
from .journal import Journal
from .outcomes import Execution
from .pausing import Answer, Pause, PausingRun
from .pool import Pool
from .process import START_SECONDS
from .run import NotTaken, Run, RunSetup

# The longest that an answer waits for the writes that its program left behind.
_WRITE_SECONDS = 60.0
# All of a program's replays may take this many times its own time, since no limit counts them.
_REPLAYS = 3


def longest_run(settings: CodeModeSettings) -> float:
    """Return the most seconds that `execute` can take, with its queue, replays and approvals."""
    own = (_REPLAYS + 1) * settings.longest_program_seconds + settings.approval_seconds
    return START_SECONDS + settings.program_wall_seconds + own + _WRITE_SECONDS + 1


def asks_to_pause(arguments: object) -> bool:
    """Return whether the arguments of `execute`, as its caller sent them, set `pause`."""
    return isinstance(arguments, dict) and bool(arguments.get("pause"))


class Sandbox:
    """Runs programs on a pool of workers, and sees their writes to the end."""

    def __init__(self, pool: Pool, settings: CodeModeSettings, dispatcher: Dispatcher) -> None:
        self._pool = pool
        self._settings = settings
        self._dispatcher, self._pauses = dispatcher, dispatcher.approvals.pauses
        self._writes: set[asyncio.Task[None]] = set()

    async def run(
        self, code: str, language: Language, context: Context, *, pause: bool, seconds: float | None
    ) -> Execution:
        """Run a program whose tool calls are made as `context`'s caller."""
        call = context.current
        assert call, "a handler's context has its call"
        # A program is resumed by the request that began it, so that request must ask to pause.
        pause = bool(
            call.resumed or (pause and asks_to_pause(call.arguments) and not call.is_inner)
        )
        toolbox = toolbox_of(self._dispatcher.registry.visible(context.for_program()))
        program = self._program(code, language, toolbox, self._allowed(seconds, context))
        if wants_interfaces(code):
            program["interfaces"] = await asyncio.to_thread(toolbox.interfaces_for, code)
        async with self._pauses.resuming(call), self._cancellation(call, context) as cancelled:
            setup = RunSetup(
                toolbox, self._dispatcher, context, self._pool, self._settings, program, cancelled
            )
            journal = _journal_for(call.resumed and call.resumed.state, program) if pause else None
            run = await self._play(setup, journal, bool(call.resumed and call.resumed.is_yes))
            while isinstance(run, PausingRun) and (stop := run.pause):
                if stop.question is None:
                    raise await self._ask(run, stop, call, context)
                # The worker is free meanwhile. The call that asked is held, as this one is.
                responses = await context.request(stop.question.requests)
                run = await self._play(setup, _journal_for(stop.state, program), responses)
            return await run.outcome(min(self._dispatcher.timeout, _WRITE_SECONDS))

    async def aclose(self) -> None:
        """End every program, and wait for their writes, each of which has a timeout."""
        await self._pool.close()
        if self._writes:
            await asyncio.wait(self._writes)

    @asynccontextmanager
    async def _cancellation(
        self, call: CallState, context: Context
    ) -> AsyncIterator[asyncio.Future[bytes]]:
        key = None if call.is_inner else context.cancel_key
        cancelled = self._dispatcher.services[Mailbox].expect(key) if key else asyncio.Future()
        try:
            yield cancelled
        finally:
            cancelled.cancel()

    def _allowed(self, seconds: float | None, context: Context) -> float:
        usual, longest = self._settings.program_wall_seconds, self._settings.longest_program_seconds
        if seconds is None:
            return usual
        if seconds > usual and not context.caller.authenticated:
            raise InvalidInput.of([("timeout", f"More than {usual:g} s needs a key or a token")])
        if seconds > longest:
            raise InvalidInput.of([("timeout", f"A program may run for at most {longest:g} s")])
        return seconds

    def _program(self, code: str, language: Language, toolbox: Toolbox, seconds: float) -> Program:
        if (size := len(code.encode())) > self._settings.program_code_bytes:
            raise TooLarge(
                f"The program is {size:,} bytes, "
                f"and the limit is {self._settings.program_code_bytes:,}. "
                "Fetch data with tools instead of pasting it in."
            )
        return Program(
            code=code,
            language=language,
            tools=toolbox.listed,
            groups=toolbox.groups,
            interfaces={},
            seconds=seconds,
            start=None,
        )

    async def _play(self, setup: RunSetup, journal: Journal | None, answer: Answer) -> Run:
        caller = setup.context.caller.id
        for _ in range(self._settings.sandbox_workers + 1):
            worker = await self._pool.acquire(caller)
            run = PausingRun(worker, setup, journal, answer) if journal else Run(worker, setup)
            try:
                await run.play()
            except NotTaken:
                continue
            finally:
                self._pool.release(worker, caller)
                for write in run.writes:
                    self._writes.add(write)
                    write.add_done_callback(self._writes.discard)
            return run
        raise Busy("No sandbox worker answered. Try again in 5 s.", retry_after=5)

    async def _ask(self, run: Run, pause: Pause, call: CallState, context: Context) -> Failure:
        try:
            if pause.pending:
                return await self._pauses.wait(call, pause.state, pause.shown, pause.pending)
            return await self._pauses.pause(call, pause.state, pause.shown, context)
        except (Busy, TooLarge) as refusal:
            # Not the refusal itself, which would invite the caller to repeat what has run.
            message = f"The program could not pause, so {pause.shown.capability} did not run."
            return run.failure("PauseFailure", f"{message} {refusal.message}")


def _journal_for(state: bytes | None, program: Program) -> Journal:
    seconds = program["seconds"]
    journal = Journal.load(state) if state else Journal(seconds, seconds * _REPLAYS)
    program["start"] = Start(seed=journal.seed, date=journal.began)
    return journal


@asynccontextmanager
async def open_sandbox(
    settings: CodeModeSettings = inject(),
    dispatcher: Dispatcher = inject(),
    one_shot: OneShot = inject(),
) -> AsyncIterator[Sandbox]:
    """Open the sandbox. Its workers start in the background, or else for the first program."""
    pool = Pool(settings, prewarm=not one_shot)
    async with aclosing(Sandbox(pool, settings, dispatcher)) as sandbox:
        yield sandbox
