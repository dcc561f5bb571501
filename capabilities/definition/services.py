"""Services: long-lived objects, keyed by type, that handlers ask for with `inject()`."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    AsyncContextDecorator,
    AsyncExitStack,
    ContextDecorator,
    asynccontextmanager,
    contextmanager,
)
from typing import Any

from ..errors import DefinitionError
from .signatures import REQUIRED, hints_of, name_of


class _Injected:
    def __repr__(self) -> str:
        return "inject()"


INJECTED = _Injected()


def inject() -> Any:
    """Mark a parameter as a service of its annotated type. Callers never see or set it."""
    return INJECTED


class SlowService(ABC):
    """A service that opens at once and loads afterwards, so that a server can answer meanwhile."""

    @property
    @abstractmethod
    def is_ready(self) -> bool: ...

    @abstractmethod
    async def load(self) -> None:
        """Become ready. The gateway calls this once, and cancels it if it stops first."""

    @abstractmethod
    async def wait(self) -> None:
        """Return once it is ready, or raise `Busy` if that takes too long."""

    async def wait_for(self, caller: Any) -> None:
        """Return once it is ready for this `Caller`, for whom it may have more to open."""
        if not self.is_ready:
            await self.wait()


def needs_of(function: Callable[..., Any]) -> dict[str, Any]:
    """Map each injected parameter of a handler or factory to the type that it asks for."""
    parameters = _parameters(function)
    names = [name for name, parameter in parameters.items() if parameter.default is INJECTED]
    if not names:
        return {}
    hints = hints_of(function.__init__ if inspect.isclass(function) else function)
    for name in names:
        if name not in hints:
            raise DefinitionError(f"{name_of(function)}: give `{name}` the type of its service.")
    return {name: hints[name] for name in names}


def require(owner: str, needs: Mapping[str, Any], available: Collection[Any]) -> None:
    for parameter, kind in needs.items():
        if kind not in available:
            raise DefinitionError(
                f"{owner} injects `{parameter}: {name_of(kind)}`, but nothing provides it. "
                f"Pass Gateway(services={{{name_of(kind)}: factory}})."
            )


def check_factories(factories: Mapping[Any, Any], given: Collection[Any]) -> None:
    """Refuse a factory that injects anything but what is given or is listed before it."""
    available = set(given)
    for kind, entry in factories.items():
        owner = f"The factory of {name_of(kind)}"
        if inspect.iscoroutine(entry) or inspect.isgenerator(entry) or inspect.isasyncgen(entry):
            raise DefinitionError(f"{owner} was called too soon. Pass {name_of(entry)} without ().")
        if factory := _factory_of(kind, entry):
            _check_callable(owner, factory)
            needs = needs_of(factory)
            if later := [n for n in needs.values() if n in factories and n not in available]:
                raise DefinitionError(f"{owner} injects {name_of(later[0])}. List that one first.")
            require(owner, needs, available)
        available.add(kind)


def _check_callable(owner: str, factory: Callable[..., Any]) -> None:
    for name, parameter in _parameters(factory).items():
        is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if parameter.default is REQUIRED and not is_variadic:
            raise DefinitionError(
                f"{owner} gets no `{name}`. Give it the default `inject()` if it is a service, "
                "or else a value with functools.partial."
            )


async def open_services(
    factories: Mapping[Any, Any], services: dict[Any, Any], stack: AsyncExitStack
) -> None:
    """Add each factory's service to `services`, in order. Closing `stack` closes them."""
    for kind, entry in factories.items():
        if factory := _factory_of(kind, entry):
            services[kind] = await open_service(factory, services, stack)
        else:
            services[kind] = entry


def _parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except ValueError:  # Built-in types, such as dict, have no signature.
        return {}


def _factory_of(kind: Any, entry: object) -> Callable[..., Any] | None:
    """Return the function that makes a service, or None if the entry is the service itself."""
    # Not isinstance, which a class passes for a protocol. A mock sets `__class__` to its spec.
    if not callable(entry) or kind in entry.__class__.__mro__:
        return None
    if isinstance(entry, ContextDecorator | AsyncContextDecorator):
        # As in `open_bank()`. It works only once, and a gateway may open many times.
        return entry._recreate_cm
    return entry


async def open_service(
    factory: Callable[..., Any], services: Mapping[Any, Any], stack: AsyncExitStack
) -> Any:
    """Call a factory with the services that it injects. Closing `stack` closes what it made."""
    made = factory(**{name: services[kind] for name, kind in needs_of(factory).items()})
    if inspect.iscoroutine(made):
        # What a coroutine returns is ready for use; entering it could open it twice.
        return await made
    if inspect.isasyncgen(made):
        return await stack.enter_async_context(asynccontextmanager(lambda: made)())
    if inspect.isgenerator(made):
        return stack.enter_context(contextmanager(lambda: made)())
    if isinstance(made, AbstractAsyncContextManager):
        entered = await stack.enter_async_context(made)
    else:
        entered = stack.enter_context(made) if isinstance(made, AbstractContextManager) else made
    return made if entered is None else entered
