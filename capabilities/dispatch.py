"""The one call path: authorise, limit, validate, approve, inject, handle, encode."""

import asyncio
import contextvars
import inspect
import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from .approvals import Approvals
from .context import OPERATOR, Context
from .contracts import AnyCapability, AnyContract
from .failure import Failure
from .failures import STANDARD_FAILURES, Busy, InternalError, TimedOut
from .ports import Limiter, Observer
from .rates import Window, refusal
from .registry import Registry
from .threads import Threads

logger = logging.getLogger("fanlight.calls")


@dataclass(frozen=True, kw_only=True)
class Dispatcher:
    registry: Registry
    services: Mapping[Any, Any]
    approvals: Approvals
    observer: Observer
    limiter: Limiter | None
    timeout: float
    unmetered: Collection[str] = ()
    """Capabilities whose limits guard against strangers, and so skip the operator."""
    threads: Threads = field(default_factory=Threads.for_waiting)
    cpu_threads: Threads = field(default_factory=Threads.for_cpu)

    async def call(self, name: str, arguments: object, context: Context) -> Any:
        """Run a capability on wire data and return wire data. It raises nothing but `Failure`."""
        # Callers choose names freely, and each distinct one would be a metric of its own.
        with self.observer.watch(name if name in self.registry else "(unknown)", context):
            capability = self.registry.authorise(name, context)
            contract = capability.contract
            try:
                if contract.limit or contract.total_limit:
                    await self._limit(contract, context)
                values = contract.input.parse(arguments)
                if contract.approval is not None:
                    await self.approvals.check(contract, arguments, values, context)
                for parameter, kind in capability.needs.items():
                    values[parameter] = context if kind is Context else self.services[kind]
                return contract.output.dump(await self._handle(capability, values, context))
            except (*STANDARD_FAILURES, *contract.raises):
                raise
            except (Exception, SystemExit, asyncio.CancelledError) as error:
                if isinstance(error, asyncio.CancelledError) and _is_cancelling():
                    raise
                raise _conceal(error, name, context) from None

    async def _limit(self, contract: AnyContract, context: Context) -> None:
        if self.limiter is None or (context.caller is OPERATOR and contract.name in self.unmetered):
            return
        windows = []
        if contract.limit:
            windows.append(Window(contract.name, contract.limit, context.caller.id))
        if contract.total_limit:
            windows.append(Window(f"{contract.name}-total", contract.total_limit))
        verdict = await self.limiter.take(windows)
        context.ledger.quotas += verdict.quotas
        if not verdict.allowed:
            context.ledger.refusals.append(refused := refusal(verdict))
            raise refused

    async def _handle(
        self, capability: AnyCapability, values: dict[str, Any], context: Context
    ) -> Any:
        seconds = capability.contract.timeout or self.timeout
        deadline, has_started = asyncio.timeout(seconds), False
        try:
            async with deadline:
                if capability.is_async:
                    running = capability.handler(**values)
                else:
                    run = partial(contextvars.copy_context().run, _call_sync, capability, values)
                    threads = self.cpu_threads if capability.is_cpu_bound else self.threads
                    running = await threads.start(run, context.caller, capability.name)
                has_started = True
                context.ledger.must_finish |= not capability.contract.interruptible
                result = await running
                # A plain decorator around an async function looks sync from outside.
                return await result if inspect.isawaitable(result) else result
        except TimeoutError:
            if not deadline.expired():
                raise
            if not has_started:
                message = f"{capability.name} did not run: no thread was free in {seconds:g} s."
                raise Busy(message, retry_after=1) from None
            raise TimedOut(
                f"{capability.name} did not finish in {seconds:g} s. "
                "It may or may not have taken effect."
            ) from None


def _call_sync(capability: AnyCapability, values: dict[str, Any]) -> Any:
    try:
        return capability.handler(**values)
    except StopIteration as error:
        # A future cannot carry this one, so the caller would wait until the timeout.
        raise RuntimeError("The handler raised StopIteration.") from error


def _is_cancelling() -> bool:
    """Tell this task's own cancellation from one that leaked out of a handler."""
    task = asyncio.current_task()
    return task is None or task.cancelling() > 0


def _conceal(error: BaseException, name: str, context: Context) -> InternalError:
    advice = " Add it to raises= to send it to callers." if isinstance(error, Failure) else ""
    logger.error(
        "%s raised an undeclared %s.%s",
        name,
        type(error).__name__,
        advice,
        exc_info=error,
        extra={"request_id": context.request_id},
    )
    return InternalError(request_id=context.request_id)
