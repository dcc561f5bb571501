"""The one call path: authorise, limit, hooks, validate, approve, inject, handle, encode."""

import asyncio
import contextvars
import inspect
import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from ..definition.contracts import AnyCapability, AnyContract
from ..definition.failure import Failure
from ..definition.rates import Window, refusal
from ..definition.services import SlowService
from ..definition.standard_failures import STANDARD_FAILURES, Busy, InternalError, TimedOut
from ..schemas import decoded
from .approvals import Approvals
from .callers import OPERATOR, Caller
from .context import Context
from .events import CallState, Listener
from .fair_queue import FairQueue
from .hooks import Call, Hook, run_hooks
from .ports import Limiter
from .registry import Registry
from .stalls import Stalls
from .threads import Threads

logger = logging.getLogger("fanlight.calls")

_MOST_NESTED_CALLS = 16


@dataclass(frozen=True, kw_only=True)
class Dispatcher:
    """Runs every call, from whichever surface, and tells the listeners of each step."""

    registry: Registry
    services: Mapping[Any, Any]
    approvals: Approvals
    listeners: tuple[Listener, ...]
    hooks: Sequence[Hook]
    limiter: Limiter | None
    timeout: float
    task_timeout: float
    threads: Threads = field(default_factory=Threads.for_waiting)
    cpu_threads: Threads = field(default_factory=Threads.for_cpu)
    queue: FairQueue = field(default_factory=FairQueue)

    @cached_property
    def stalls(self) -> Stalls:
        # One caller's stalls stay well under 1% of the time, or under half with no rate limits.
        return Stalls(rest=400 if self.limiter else 1)

    async def call(
        self, name: str, arguments: object, context: Context, *, builtin: bool = False
    ) -> Any:
        """Run a capability on wire data and return wire data. It raises nothing but `Failure`.

        With `builtin`, it runs the built-in capability even if another has replaced it.
        """
        label = name if name in self.registry else "(unknown)"
        listeners = self.listeners + context.listeners
        caller, surface, parent = context.caller, context.surface, context.current
        call = CallState(label, arguments, caller, surface, context.request_id, listeners, parent)
        for listener in listeners:
            listener.on_start(call)
        try:
            capability = self.registry.authorise(name, context, builtin=builtin)
            output = await self._admit(capability, call, context)
        except BaseException as error:
            for listener in listeners:
                listener.on_end(call, error)
            raise
        for listener in listeners:
            listener.on_end(call, None)
        return output

    async def call_inner(self, name: str, arguments: object, context: Context) -> Any:
        """Run a call that a handler, a hook or a route makes with `context.call`."""
        outer = [context.current, *context.current.outer_calls()] if context.current else []
        if len(outer) >= _MOST_NESTED_CALLS:
            raise RecursionError(f"Calls nest over {_MOST_NESTED_CALLS} deep, down to {name}.")
        is_inside = any(call.name == name for call in outer)
        try:
            return decoded(await self.call(name, arguments, context, builtin=is_inside))
        except Failure as failure:
            if outer:
                outer[0].inner_failures.append(failure)
            raise

    def seconds_for(self, contract: AnyContract) -> float:
        return contract.timeout or (self.task_timeout if contract.task else self.timeout)

    async def _admit(self, capability: AnyCapability, call: CallState, context: Context) -> Any:
        """Apply the limits and then the hooks, so that a hook's own result cannot skip a limit."""
        contract, arguments = capability.contract, call.arguments
        with _concealing(call, lambda failure: True):
            if context.approval_token or context.consent or contract.may_pause:
                await self.approvals.take_answer(contract, call, context)
            await self._limit(contract, call)
            run = partial(self._run, capability, call, context)
            # Input that is no object never passes validation, and a hook should not have to check.
            if not self.hooks or not isinstance(arguments, dict):
                return await run(arguments)
            hooked = Call(call.name, dict(arguments), context.for_handler(call, self.call_inner))
            return await run_hooks(self.hooks, contract, hooked, run)

    async def _run(
        self, capability: AnyCapability, call: CallState, context: Context, arguments: object
    ) -> Any:
        contract = capability.contract
        with _concealing(call, partial(_is_declared, contract, call)):
            values = self._parse(contract, call.caller, arguments)
            for kind in capability.needs.values():
                service = self.services.get(kind)
                if isinstance(service, SlowService) and not service.is_ready:
                    await service.wait()
            if contract.approval is not None:
                for listener in call.listeners:
                    listener.on_wait(call)
                await self.approvals.check(contract, call, arguments, values, context)
            for parameter, kind in capability.needs.items():
                if kind is Context:
                    values[parameter] = context.for_handler(call, self.call_inner)
                else:
                    values[parameter] = self.services[kind]
            # A program changes nothing except through its own calls.
            if not (contract.read_only or contract.runs_programs):
                for outer in call.outer_calls():
                    outer.has_written = True
                for listener in call.listeners:
                    listener.on_write(call)
            return contract.output.dump(await self._handle(capability, values, call))

    def _parse(self, contract: AnyContract, caller: Caller, arguments: object) -> dict[str, Any]:
        started = time.thread_time()
        try:
            return contract.input.parse(arguments)
        finally:
            self.stalls.charge(caller, started)

    async def _limit(self, contract: AnyContract, call: CallState) -> None:
        windows, quotas, refused = [], [], None
        own_rate = call.caller.limits.get(contract.name)
        rate = own_rate or contract.limit
        # A replacement and the built-in that it calls count once against a key's own limit.
        if rate and not (own_rate and call.parent and call.parent.name == call.name):
            windows.append(Window(contract.name, rate, call.caller.id))
        if contract.total_limit:
            windows.append(Window(f"{contract.name}-total", contract.total_limit))
        is_free = call.resumed or (contract.runs_programs and call.caller is OPERATOR)
        if windows and self.limiter and not is_free:
            verdict = await self.limiter.take(windows)
            quotas, refused = verdict.quotas, None if verdict.allowed else refusal(verdict)
        for listener in call.listeners:
            listener.on_limit(call, quotas, refused)
        if refused:
            raise refused

    async def _handle(
        self, capability: AnyCapability, values: dict[str, Any], call: CallState
    ) -> Any:
        seconds = self.seconds_for(capability.contract)
        deadline, running = asyncio.timeout(seconds), None
        try:
            async with deadline:
                if capability.is_async:
                    running = capability.handler(**values)
                elif capability.quick_if and capability.quick_if(**values):
                    running = self._in_turn(partial(capability.handler, **values), call)
                else:
                    run = partial(contextvars.copy_context().run, _call_sync, capability, values)
                    threads = self.cpu_threads if capability.is_cpu_bound else self.threads
                    running = await threads.start(run, call.caller, call.name)
                for listener in call.listeners:
                    listener.on_run(call, interruptible=capability.contract.interruptible)
                result = await running
                # A plain decorator around an async function looks sync from outside.
                return await result if inspect.isawaitable(result) else result
        except TimeoutError:
            if not deadline.expired():
                raise
            if running is None:
                message = f"{call.name} did not run: no thread was free in {seconds:g} s."
                raise Busy(message, retry_after=1) from None
            raise TimedOut(
                f"{call.name} did not finish in {seconds:g} s. It may or may not have taken effect."
            ) from None

    async def _in_turn(self, work: Callable[[], Any], call: CallState) -> Any:
        async with self.queue.take(call.caller.id):
            return work()


def _call_sync(capability: AnyCapability, values: dict[str, Any]) -> Any:
    try:
        return capability.handler(**values)
    except StopIteration as error:
        # A future cannot carry this one, so the caller would wait until the timeout.
        raise RuntimeError("The handler raised StopIteration.") from error


def _is_declared(contract: AnyContract, call: CallState, failure: Failure) -> bool:
    declared = (*STANDARD_FAILURES, *contract.raises)
    return isinstance(failure, declared) or failure in call.inner_failures


@contextmanager
def _concealing(call: CallState, may_send: Callable[[Failure], bool]) -> Iterator[None]:
    """Turn each error that the caller must not see into an `InternalError`, and log it."""
    try:
        yield
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if isinstance(error, Failure) and may_send(error):
            raise
        if isinstance(error, asyncio.CancelledError) and _is_cancelling():
            raise
        raise _conceal(error, call) from None


def _is_cancelling() -> bool:
    """Tell this task's own cancellation from one that leaked out of a handler."""
    task = asyncio.current_task()
    return task is None or task.cancelling() > 0


def _conceal(error: BaseException, call: CallState) -> InternalError:
    advice = " Add it to raises= to send it to callers." if isinstance(error, Failure) else ""
    logger.error(
        "%s raised an undeclared %s.%s",
        call.name,
        type(error).__name__,
        advice,
        exc_info=error,
        extra={"request_id": call.request_id},
    )
    return InternalError(request_id=call.request_id)
