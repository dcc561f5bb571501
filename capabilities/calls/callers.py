"""Who is calling."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ..definition.contracts import PRIVATE
from ..definition.rates import Rate

EVERY_SCOPE = "*"
_ONLY_PRIVATE = frozenset([PRIVATE])


@dataclass(frozen=True, slots=True)
class Caller:
    """Whoever makes a call. Limits count against `id`, and a key holder is `authenticated`.

    `scopes` is kept as a frozenset, in which `*` stands for every scope. An authenticator's
    caller with no scopes holds `private`.
    """

    id: str
    authenticated: bool = False
    scopes: Collection[str] = field(default=frozenset(), kw_only=True)
    limits: Mapping[str, Rate] = field(
        default_factory=dict, kw_only=True, compare=False, repr=False
    )
    """Its own rates, in place of those of the policies of these names."""
    credential: Literal["key", "token"] | None = field(
        default=None, kw_only=True, compare=False, repr=False
    )
    """What the gateway itself checked, if anything."""
    claims: Mapping[str, Any] = field(default_factory=dict, kw_only=True, compare=False, repr=False)
    """All that its access token, or an authenticator, says of it."""
    access_token: str | None = field(default=None, kw_only=True, compare=False, repr=False)
    """The one that it sent. It goes nowhere but back to its issuer, to be exchanged."""
    readmit: "Callable[[], Caller] | None" = field(
        default=None, kw_only=True, compare=False, repr=False
    )
    """Gives the same caller under the grants that are in force now, for a long stream."""
    sees_public: bool = field(default=True, kw_only=True, repr=False)
    """False on a private gateway for a caller without `private`, who gets only its own scopes."""

    def __post_init__(self) -> None:
        if not isinstance(scopes := self.scopes, frozenset):
            frozen = frozenset(scopes.split() if isinstance(scopes, str) else scopes)
            object.__setattr__(self, "scopes", frozen)

    @property
    def email(self) -> str | None:
        """Return its `email` claim, unless the issuer says that the address is not verified."""
        email, is_verified = self.claims.get("email"), self.claims.get("email_verified")
        return email if isinstance(email, str) and is_verified not in (False, "false") else None

    @property
    def audience(self) -> Hashable:
        """Return all that decides what it may use. Callers with the same one share listings."""
        return self.authenticated, self._held, self.sees_public

    def holds(self, scopes: Iterable[str]) -> bool:
        """Return whether it is authenticated, and has all of these."""
        held = self._held
        return self.authenticated and (EVERY_SCOPE in held or all(s in held for s in scopes))

    def with_scopes(self, more: Collection[str]) -> "Caller":
        held = self._held
        return self if held.issuperset(more) else replace(self, scopes=held.union(more))

    def may_use(self, scopes: Collection[str], *, is_public: bool) -> bool:
        """Return whether it may list and use a tool, a resource or a prompt with these terms."""
        return self.sees_public if is_public else self.holds(scopes or _ONLY_PRIVATE)

    @property
    def _held(self) -> frozenset[str]:
        return frozenset(self.scopes) if self.scopes or self.credential else _ONLY_PRIVATE


# Whoever runs a local command or the Python API already holds the operator's credentials.
OPERATOR = Caller("operator", authenticated=True, scopes=[EVERY_SCOPE])
