"""Services: long-lived objects, keyed by type, that handlers ask for with `inject()`."""

import inspect
from collections.abc import Callable, Collection, Mapping
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    AsyncExitStack,
    asynccontextmanager,
    contextmanager,
)
from typing import Any

from .signatures import DefinitionError, hints_of, name_of


class _Injected:
    def __repr__(self) -> str:
        return "inject()"


INJECTED = _Injected()


def inject() -> Any:
    """Mark a parameter as a service of its annotated type. Callers never see or set it."""
    return INJECTED


def needs_of(function: Callable[..., Any]) -> dict[str, Any]:
    """Map each injected parameter of a handler or factory to the type that it asks for."""
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:  # Built-in types, such as dict, have no signature.
        return {}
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
    """A factory may inject what the gateway gives and any service listed before it."""
    available = set(given)
    for kind, factory in factories.items():
        if _is_factory(kind, factory):
            require(f"The factory of {name_of(kind)}", needs_of(factory), available)
        available.add(kind)


async def open_services(
    factories: Mapping[Any, Any], services: dict[Any, Any], stack: AsyncExitStack
) -> None:
    """Add each factory's service to `services`, in order. Closing `stack` closes them."""
    for kind, factory in factories.items():
        is_factory = _is_factory(kind, factory)
        services[kind] = await _open(factory, services, stack) if is_factory else factory


def _is_factory(kind: Any, candidate: Any) -> bool:
    return callable(candidate) and kind not in type(candidate).__mro__


async def _open(
    factory: Callable[..., Any], services: dict[Any, Any], stack: AsyncExitStack
) -> Any:
    arguments = {name: services[kind] for name, kind in needs_of(factory).items()}
    if inspect.isasyncgenfunction(factory):
        factory = asynccontextmanager(factory)
    elif inspect.isgeneratorfunction(factory):
        factory = contextmanager(factory)
    made = factory(**arguments)
    if inspect.iscoroutine(made):
        # What a coroutine returns is ready for use; entering it could open it twice.
        return await made
    if isinstance(made, AbstractAsyncContextManager):
        return await stack.enter_async_context(made)
    if isinstance(made, AbstractContextManager):
        return stack.enter_context(made)
    return made
