"""The one call path: authorise, limit, hooks, validate, approve, inject, handle, encode."""

import asyncio
import contextvars
import inspect
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from ..definition.contracts import AnyCapability, AnyContract
from ..definition.failure import Failure
from ..definition.rates import Quota, Window, refusal
from ..definition.services import SlowService
from ..definition.standard_failures import (
    STANDARD_FAILURES,
    ApprovalPending,
    ApprovalRequired,
    Busy,
    InternalError,
    InvalidInput,
    RateLimited,
    TimedOut,
)
from ..schemas import decode_json, decoded, encode_json
from .approvals import Approvals, note_write
from .callers import OPERATOR, Caller
from .context import Context
from .events import CallState, Listener
from .fair_queue import FairQueue
from .hooks import Call, Hook, run_hooks
from .ports import Limiter
from .registry import Registry
from .stalls import HARMLESS_SECONDS, Stalls
from .suspensions import Suspensions
from .threads import Threads

logger = logging.getLogger("fanlight.calls")

_MOST_NESTED_CALLS = 16
_CONCEALED = (Exception, SystemExit, asyncio.CancelledError)
"""What becomes an `InternalError`, unless the caller may see it."""


@dataclass(frozen=True, kw_only=True)
class Dispatcher:
    """Runs every call, from whichever surface, and tells the listeners of each step."""

    registry: Registry
    services: Mapping[Any, Any]
    approvals: Approvals
    suspensions: Suspensions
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
        self,
        name: str,
        arguments: object,
        context: Context,
        *,
        capability: AnyCapability | None = None,
        is_inner: bool = False,
    ) -> Any:
        """Run a capability on wire data and return wire data. It raises nothing but `Failure`.

        Give `capability` to run one that the registry does not list under that name.
        """
        if not capability and self.registry.lister_of(name, context):
            await self.discover(name, context)
        label = name if capability or name in self.registry else "(unknown)"
        listeners = self.listeners + context.listeners
        caller, surface, parent = context.caller, context.surface, context.current
        call = CallState(label, arguments, caller, surface, context.request_id, listeners, parent)
        call.is_inner, call.dialogue = is_inner, parent.dialogue if is_inner and parent else None
        for listener in listeners:
            listener.on_start(call)
        try:
            capability = self.registry.authorise(name, context, capability)
            call.upstream = capability.contract.upstream
            if context.input_token and not is_inner:
                output = await self._resume(capability.contract, call, context)
            elif context.peer.capabilities and not is_inner and self.may_ask(capability):
                work = self._admit(capability, call, context)
                output = await self.suspensions.run(work, call, context)
            else:
                output = await self._admit(capability, call, context)
        except BaseException as error:
            for listener in listeners:
                listener.on_end(call, error)
            raise
        for listener in listeners:
            listener.on_end(call, None)
        return output

    async def discover(self, name: str, context: Context) -> None:
        """Have an upstream listed as this caller, if a name may be one of its unknown tools."""
        if lister := self.registry.lister_of(name, context):
            await self.call(lister.name, {}, context)

    async def discover_all(self, context: Context) -> None:
        """Do that for every such upstream. One that the caller has not signed in to stays so."""
        for lister in self.registry.listers(context):
            with suppress(Failure):
                await self.call(lister.name, {}, context)

    async def call_builtin(self, name: str, arguments: object, context: Context) -> Any:
        """Run one of Fanlight's own capabilities, even if another has replaced it."""
        return await self.call(name, arguments, context, capability=self.registry.builtins[name])

    async def call_inner(
        self, name: str, arguments: object, context: Context, *, replaced: str | None = None
    ) -> Any:
        """Run a call from `context.call`. The name of `replaced` reaches the built-in."""
        outer = context.current
        if outer and len(list(outer.outer_calls())) >= _MOST_NESTED_CALLS:
            raise RecursionError(f"Calls nest over {_MOST_NESTED_CALLS} deep, down to {name}.")
        builtin = self.registry.builtins[name] if name == replaced else None
        try:
            output = await self.call(name, arguments, context, capability=builtin, is_inner=True)
        except Failure as failure:
            if outer:
                outer.inner_failures.append(failure)
            raise
        return decoded(output)

    def seconds_for(self, contract: AnyContract) -> float:
        return contract.timeout or (self.task_timeout if contract.task else self.timeout)

    def may_ask(self, capability: AnyCapability) -> bool:
        """Return whether any code that a call runs could ask its caller something, or log."""
        if self.hooks or capability.contract.runs_programs:
            return True
        has_context = Context in capability.needs.values()
        return has_context and self.registry.builtins.get(capability.name) is not capability

    def may_report(self, name: str, context: Context) -> bool:
        """Return whether a call could report its progress, which only a context can do."""
        capability = self.registry.find(name, context)
        return not capability or bool(self.hooks) or Context in capability.needs.values()

    async def _resume(self, contract: AnyContract, call: CallState, context: Context) -> Any:
        """Answer a call that is being held. It passed its limits and its approval as it began."""
        for listener in call.listeners:
            listener.on_limit(call, (), None)
            if not (contract.read_only or contract.runs_programs):
                listener.on_write(call)
            listener.on_run(call, interruptible=contract.interruptible)
        return await self.suspensions.resume(contract, call, context, self.seconds_for(contract))

    async def _admit(self, capability: AnyCapability, call: CallState, context: Context) -> Any:
        """Apply the limits and then the hooks, so that a hook's own result cannot skip a limit."""
        contract = capability.contract
        try:
            is_answered = context.approval_token or context.consent or contract.may_pause
            if is_answered and not call.is_inner:
                await self.approvals.take_answer(contract, call, context)
            quotas, refused = await self._limit(contract, call) if self.limiter else ((), None)
            for listener in call.listeners:
                listener.on_limit(call, quotas, refused)
            if refused:
                raise refused
            try:
                # Input that is no object never passes validation, so no hook need check for it.
                if not self.hooks or not isinstance(call.arguments, dict):
                    return await self._run(capability, call, context, call.arguments)
                arguments = self._charged(call.caller, _copied, call.arguments)
                hooked = Call(call.name, arguments, context.for_handler(call, self.call_inner))
                run = partial(self._run, capability, call, context)
                return await run_hooks(self.hooks, hooked, run)
            except ApprovalRequired as question:
                await self.approvals.pass_on(question, call)
                raise
            except ApprovalPending as pending:
                await self.approvals.pass_on_pending(pending, call)
                raise
        except _CONCEALED as error:
            if isinstance(error, Failure) or _is_own_cancellation(error):
                raise
            raise _conceal(error, call) from None

    async def _run(
        self, capability: AnyCapability, call: CallState, context: Context, arguments: object
    ) -> Any:
        contract = capability.contract
        try:
            values = self._charged(call.caller, contract.input.parse, arguments)
            for kind in capability.needs.values():
                service = self.services.get(kind)
                if isinstance(service, SlowService):
                    await service.wait_for(call.caller)
            if contract.approval is not None:
                for listener in call.listeners:
                    listener.on_wait(call)
                values = await self.approvals.check(contract, call, arguments, values, context)
            for parameter, kind in capability.needs.items():
                if kind is Context:
                    replaced = contract.name if contract.replaces else None
                    call_path = partial(self.call_inner, replaced=replaced)
                    values[parameter] = context.for_handler(call, call_path)
                else:
                    values[parameter] = self.services[kind]
            if not contract.read_only:
                note_write(call)
            # A program changes nothing except through its own calls.
            if not (contract.read_only or contract.runs_programs):
                for listener in call.listeners:
                    listener.on_write(call)
            try:
                return contract.output.dump(await self._handle(capability, values, call))
            except contract.unsent:
                if call.restore_approval:
                    await call.restore_approval()
                raise
        except _CONCEALED as error:
            if _is_declared(contract, call, error) or _is_own_cancellation(error):
                raise
            raise _conceal(error, call) from None

    def _charged(
        self, caller: Caller, read: Callable[[object], dict[str, Any]], arguments: object
    ) -> dict[str, Any]:
        """Read a call's input, and charge the time that it takes to its caller."""
        began, started = time.perf_counter(), time.thread_time()
        try:
            return read(arguments)
        finally:
            # Reading the CPU time is a system call, and it cannot exceed the time that has passed.
            if time.perf_counter() - began > HARMLESS_SECONDS:
                self.stalls.charge(caller, started)

    async def _limit(
        self, contract: AnyContract, call: CallState
    ) -> tuple[Sequence[Quota], RateLimited | None]:
        """Count a call against its capability's own limits. Return their state, and any refusal."""
        windows = []
        own_rate = call.caller.limits.get(contract.name) or call.caller.limits.get(
            contract.old_name
        )
        each, total = contract.limits_for(is_signed_in=call.caller.authenticated)
        # A replacement and the built-in that it calls count once against a key's own limit.
        if not (own_rate and call.parent and call.parent.name == call.name):
            for n, rate in enumerate([own_rate] if own_rate else each):
                policy = f"{contract.name}-{rate.seconds}s" if n else contract.name
                windows.append(Window(policy, rate, call.caller.id))
        if total:
            windows.append(Window(f"{contract.name}-total", total))
        is_free = call.resumed or (contract.runs_programs and call.caller is OPERATOR)
        if windows and contract.approvers:  # It was counted when it was asked.
            is_free = is_free or await self.approvals.queue.has(contract, call)
        if is_free or not (windows and self.limiter):
            return (), None
        verdict = await self.limiter.take(windows)
        return verdict.quotas, None if verdict.allowed else refusal(verdict)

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
                with call.excusing_questions(deadline):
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


def _copied(arguments: object) -> dict[str, Any]:
    """Copy a call's input, so that a hook cannot change what is audited and signed."""
    try:
        return dict(decode_json(encode_json(arguments)))
    except (TypeError, ValueError):
        raise InvalidInput.of([("", "The input is not valid JSON data")]) from None


def _is_declared(contract: AnyContract, call: CallState, error: BaseException) -> bool:
    declared = (*STANDARD_FAILURES, *contract.raises)
    return isinstance(error, declared) or error in call.inner_failures


def _is_own_cancellation(error: BaseException) -> bool:
    """Tell this task's own cancellation from one that leaked out of a handler."""
    task = asyncio.current_task()
    return isinstance(error, asyncio.CancelledError) and (task is None or task.cancelling() > 0)


def _conceal(error: BaseException, call: CallState) -> InternalError:
    """Log an error that the caller must not see, and return what is sent in its place."""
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
