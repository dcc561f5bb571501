"""`@contract` and `@capability`: turn a typed function into a definition."""

import re
import string
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ParamSpec, Protocol, TypedDict, TypeVar, Unpack, overload

from pydantic_core import to_jsonable_python

from ..errors import DefinitionError
from .contracts import AnyCapability, AnyContract, Capability, Contract, checked_scope
from .failure import Failure
from .rates import Limits, Rate
from .services import INJECTED
from .shapes import TypedInput, TypedOutput
from .signatures import docstring_of, name_of, parameters_of, return_type_of

P = ParamSpec("P")
R = TypeVar("R")


class Options(TypedDict, total=False):
    name: str
    title: str
    icons: Sequence[object]
    meta: Mapping[str, Any]
    app: str
    read_only: bool
    idempotent: bool
    destructive: bool
    open_world: bool
    raises: Sequence[type[Failure]]
    approval: str
    approvers: Sequence[str]
    sandbox: bool
    public: bool
    scopes: Sequence[str]
    limit: str
    total_limit: str
    timeout: float
    interruptible: bool
    task: bool
    replaces: bool
    describe: Callable[[Sequence[AnyCapability]], str]


class _ContractDecorator(Protocol):
    def __call__(self, function: Callable[P, R], /) -> Contract[P, R]: ...


class Decorator(Protocol):
    def __call__(self, function: Callable[P, R], /) -> Capability[P, R]: ...


@overload
def contract(function: Callable[P, R], /, **options: Unpack[Options]) -> Contract[P, R]: ...
@overload
def contract(**options: Unpack[Options]) -> _ContractDecorator: ...
def contract(function: Callable[..., Any] | None = None, /, **options: Unpack[Options]) -> Any:
    """Declare an action without its handler. The function's body never runs."""
    if function is None:
        return lambda function: declare(function, options)
    return declare(function, options)


@overload
def capability(function: Callable[P, R], /, **options: Unpack[Options]) -> Capability[P, R]: ...
@overload
def capability(**options: Unpack[Options]) -> Decorator: ...
def capability(function: Callable[..., Any] | None = None, /, **options: Unpack[Options]) -> Any:
    """Declare an action, with the function as its handler."""
    if function is None:
        return lambda function: capability(function, **options)
    return declare(function, options).implement(function)


def declare(function: Callable[..., Any], options: Options) -> AnyContract:
    if not callable(function):
        raise DefinitionError(f"Options go by keyword, as in name={function!r}.")
    name = options.get("name", name_of(function))
    if unknown := options.keys() - Options.__optional_keys__:
        known = ", ".join(Options.__annotations__)
        raise DefinitionError(f"{name}: unknown option {min(unknown)!r}. Choose from {known}.")

    docstring = docstring_of(function)
    parameters = [p for p in parameters_of(function) if p.default is not INJECTED]
    read_only = options.get("read_only", False)
    scopes = _scopes(name, "scopes", options.get("scopes", ()))
    limit = _rate(name, options.get("limit"))
    if "approvers" in options and not options["approvers"]:
        raise DefinitionError(f"{name}: approvers= needs a scope, or no call would wait.")
    return Contract(
        name=name,
        title=options.get("title", ""),
        icons=_icons(name, options.get("icons", ())),
        meta=_meta(name, options.get("meta", {}), options.get("app")),
        description=docstring.description,
        input=TypedInput(name, parameters, docstring.parameters),
        output=TypedOutput(name, return_type_of(function)),
        raises=_failures(name, options.get("raises", ())),
        read_only=read_only,
        idempotent=options.get("idempotent", read_only),
        destructive=options.get("destructive", False),
        open_world=options.get("open_world", False),
        sandbox=options.get("sandbox", read_only),
        public=options.get("public", not scopes),
        scopes=scopes,
        approval=_prompt(name, options.get("approval"), [p.name for p in parameters]),
        approvers=_scopes(name, "approvers", options.get("approvers", ())),
        limits=Limits((limit,) if limit else (), _rate(name, options.get("total_limit"))),
        timeout=_seconds(name, options.get("timeout")),
        interruptible=options.get("interruptible", read_only),
        task=options.get("task", False),
        replaces=options.get("replaces", False),
        describe=options.get("describe"),
    )


def _icons(name: str, icons: object) -> tuple[dict[str, Any], ...]:
    given = to_jsonable_python(icons, by_alias=True, exclude_none=True, fallback=repr)
    found = [{"src": i} if isinstance(i, str) else i for i in given if isinstance(given, list)]
    if len(found) < len(given) or not all(isinstance(i, dict) and "src" in i for i in found):
        raise DefinitionError(f'{name}: icons= takes a list of addresses, or of {{"src": ...}}.')
    return tuple(found)


def _meta(name: str, meta: object, app: object) -> dict[str, Any]:
    try:
        data = dict(to_jsonable_python(meta))
    except (TypeError, ValueError):
        raise DefinitionError(f"{name}: meta= takes a dict of JSON data.") from None
    if app is None:
        return data
    if not (isinstance(app, str) and app.startswith("ui://")):
        raise DefinitionError(f"{name}: app= takes the URI of a resource, which starts with ui://.")
    return data | {"ui": data.get("ui", {}) | {"resourceUri": app}}


def _failures(name: str, raises: object) -> tuple[type[Failure], ...]:
    if not isinstance(raises, Sequence) or not all(
        isinstance(entry, type) and issubclass(entry, Failure) for entry in raises
    ):
        raise DefinitionError(f"{name}: raises= takes a list of Failure subclasses.")
    return tuple(raises)


def _scopes(name: str, option: str, scopes: Any) -> tuple[str, ...]:
    if not isinstance(scopes, list | tuple | set | frozenset):
        raise DefinitionError(f'{name}: {option}= takes a list, such as ["orders:read"].')
    try:
        return tuple(sorted({*map(checked_scope, scopes)}))
    except (TypeError, ValueError) as error:
        raise DefinitionError(f"{name}: {option}=: {error}.") from None


def _prompt(name: str, template: object, parameters: list[str]) -> str | None:
    if template is None:
        return None
    if not isinstance(template, str) or not template:
        raise DefinitionError(f"{name}: approval= takes the question to ask, as text.")
    try:
        placeholders = [part[1] for part in string.Formatter().parse(template)]
    except ValueError:
        raise DefinitionError(f"{name}: the approval text has a lone brace. Double it.") from None
    for placeholder in placeholders:
        if placeholder is not None and re.split(r"[.\[]", placeholder)[0] not in parameters:
            raise DefinitionError(
                f"{name}: the approval text uses {{{placeholder}}}, which is not one of its "
                f"parameters ({', '.join(parameters)})."
            )
    return template


def _seconds(name: str, timeout: object) -> float | None:
    if timeout is None or (isinstance(timeout, int | float) and timeout > 0):
        return timeout
    raise DefinitionError(f"{name}: timeout= takes a number of seconds above zero.")


def _rate(name: str, text: object) -> Rate | None:
    try:
        return None if text is None else Rate.parse(str(text))
    except ValueError as error:
        raise DefinitionError(f"{name}: {error}") from None
