"""Who is calling."""

from collections.abc import Hashable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Caller:
    """Whoever makes a call. Limits count against `id`, and a key holder is `authenticated`."""

    id: str
    authenticated: bool = False

    @property
    def audience(self) -> Hashable:
        """All that decides what a caller may use. Callers with the same one share listings."""
        return self.authenticated


# Whoever runs a local command or the Python API already holds the operator's credentials.
OPERATOR = Caller("operator", authenticated=True)
