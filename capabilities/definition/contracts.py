"""A contract says what an action is; a capability is a contract with its handler."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import update_wrapper
from typing import Any, Generic, Literal, ParamSpec, TypeAlias, TypeVar

from ..errors import DefinitionError
from .failure import Failure
from .rates import Limits
from .services import INJECTED, needs_of
from .shapes import Input, Output, TypedInput
from .signatures import name_of, parameters_of

P = ParamSpec("P")
Q = ParamSpec("Q")
R_co = TypeVar("R_co", covariant=True)
S = TypeVar("S")

PRIVATE = "private"
"""The scope that a private capability or site needs when it names no other."""

# What every MCP client, URL path and shell takes unchanged.
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,127}")
_SCOPE = re.compile(r"[!#-)+\--\[\]-~]{1,200}")


@dataclass(frozen=True, eq=False, kw_only=True)
class Contract(Generic[P, R_co]):
    """A named action's input, output, failures and annotations. Make one with `@contract`."""

    name: str
    description: str
    input: Input = field(repr=False)
    output: Output = field(repr=False)
    raises: tuple[type[Failure], ...] = ()
    read_only: bool = False
    idempotent: bool = False
    destructive: bool = False
    open_world: bool = False
    sandbox: bool = False
    public: bool = True
    scopes: tuple[str, ...] = ()
    """A caller needs all of them. A private capability that names none gets `private`."""
    approval: str | None = None
    asks_caller: bool = False
    """Whether its caller confirms it where the gateway has no approver. If not, it is denied."""
    approvers: tuple[str, ...] = ()
    """With these, the call waits for a yes from someone else who holds them all."""
    is_for_approvers: bool = False
    """Whether it is offered to all who could approve some capability, whatever `scopes` says."""
    any_scopes: tuple[tuple[str, ...], ...] = ()
    """A caller who holds any one of these sets may use it too."""
    limits: Limits = field(default_factory=Limits)
    signed_in_limits: Limits | None = None
    """For a caller with a key or a token, in place of `limits`."""
    timeout: float | None = None
    interruptible: bool = False
    """Whether the call stops when its client disconnects or its program ends."""
    task: bool = False
    """Whether it is long enough to outlive its request, where a client can come back for it."""
    replaces: bool = False
    """Whether it takes the place of the built-in capability of its name."""
    describe: "Callable[[Sequence[AnyCapability]], str] | None" = None
    """Writes the listed description from the capabilities that the reader may see."""
    path: tuple[str, ...] = ()
    """Where programs find it under `tools`: `(name,)` unless it belongs to a group."""
    aliases: tuple[tuple[str, ...], ...] = ()
    """Other paths that reach it in programs. They are never listed, and yield to any `path`."""
    runs_programs: bool = False
    """Whether it is code mode's way in, whose limits guard against strangers alone."""
    upstream: str | None = None
    upstream_address: str = ""
    upstream_name: str = ""
    """What its upstream calls it."""
    old_name: str = ""
    """What an upstream's tool would be called without `prefix` and `rename`."""
    unsent: tuple[type[Failure], ...] = ()
    """The failures that mean that the call did not run, so that its approval still holds."""
    lists_prefix: str | None = None
    """Calling it gives its caller the upstream's tools, whose names start so."""
    title: str = ""
    """A name for people."""
    icons: tuple[dict[str, Any], ...] = ()
    meta: Mapping[str, Any] = field(default_factory=dict)
    """Its `_meta` on MCP."""
    kind: Literal["tool", "resource", "prompt"] = "tool"
    uri: str = ""
    """A resource's, or its template."""
    completers: "Mapping[str, AnyCapability]" = field(default_factory=dict)
    """By parameter, what suggests values for it."""
    deprecated: bool = False
    advice: str = ""
    """For whoever writes a program. It is said once, however many contracts share it."""
    may_pause: Callable[[object], bool] | None = None
    """Tells from a call's arguments whether it may stop midway to ask, and go on later."""

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name):
            raise DefinitionError(
                f"{self.name!r} cannot name a capability. Pass name= with up to 128 ASCII "
                "letters, digits, underscores and dashes, starting with a letter."
            )
        if self.read_only and self.destructive:
            raise DefinitionError(f"{self.name} cannot be both read_only and destructive.")
        if self.scopes and self.public:
            raise DefinitionError(f"{self.name} cannot both be public and need scopes.")
        if not (self.public or self.scopes):
            object.__setattr__(self, "scopes", (PRIVATE,))
        if self.approvers and self.approval is None:
            object.__setattr__(self, "approval", f"Call {self.name}?")
        object.__setattr__(self, "path", self.path or (self.name,))

    @property
    def app(self) -> str | None:
        """Return the URI of the page with which an MCP host shows it."""
        return app_in(self.meta)

    @property
    def is_for_models(self) -> bool:
        """Return False for a tool that only an app's page is to call."""
        match self.meta:
            case {"ui": {"visibility": list(users)}}:
                return "model" in users
        return True

    def limits_for(self, *, is_signed_in: bool) -> Limits:
        return self.signed_in_limits if is_signed_in and self.signed_in_limits else self.limits

    def implement(self, handler: Callable[Q, S]) -> "Capability[Q, S]":
        """Pair this contract with a handler that takes its arguments, plus any services."""
        if isinstance(self.input, TypedInput):
            declared = [parameter.name for parameter in self.input.parameters]
            taken = [p.name for p in parameters_of(handler) if p.default is not INJECTED]
            if set(taken) != set(declared):
                raise DefinitionError(
                    f"{name_of(handler)} takes ({', '.join(taken)}), but the contract "
                    f"{self.name} has ({', '.join(declared)}). Make them the same; "
                    "a service needs the default `inject()`."
                )
        return Capability(self, handler)


class Capability(Generic[P, R_co]):
    """A contract and its handler. Calling it runs the bare handler, as a unit test wants."""

    def __init__(self, contract: Contract[..., Any], handler: Callable[P, R_co]) -> None:
        if inspect.isgeneratorfunction(handler) or inspect.isasyncgenfunction(handler):
            raise DefinitionError(f"{name_of(handler)} yields. Return a list instead.")
        update_wrapper(self, handler, updated=())
        self.contract = contract
        self.handler = handler
        self.needs = needs_of(handler)
        self.is_async = inspect.iscoroutinefunction(handler)
        self.is_cpu_bound = getattr(handler, "is_cpu_bound", False) is True
        self.quick_if: Callable[..., bool] | None = (
            getattr(handler, "quick_if", None) if self.is_cpu_bound else None
        )

    @property
    def name(self) -> str:
        return self.contract.name

    def accepted(self, **arguments: object) -> dict[str, Any]:
        """Return those of the arguments that it takes. A replacement may take fewer."""
        names = self.contract.input.schema["properties"]
        return {name: value for name, value in arguments.items() if name in names}

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R_co:
        return self.handler(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<Capability {self.name}>"


def app_in(meta: Mapping[str, Any]) -> str | None:
    match meta:
        case {"ui": {"resourceUri": str(uri)}} | {"ui/resourceUri": str(uri)}:
            return uri
    return None


def checked_scope(text: str) -> str:
    if not _SCOPE.fullmatch(text):
        raise ValueError(f"{text!r} is no scope: write ASCII with no space, comma, quote or *")
    return text


AnyContract: TypeAlias = Contract[..., Any]
AnyCapability: TypeAlias = Capability[..., Any]
