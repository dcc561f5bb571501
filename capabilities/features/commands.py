"""What a feature's command gets from the `fanlight` program."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any, NoReturn, Protocol, TypeAlias

from .manifest import Manifest

Flags: TypeAlias = dict[str, Any]


class CommandLine(Protocol):
    """The words after a command's name, and the gateway that they describe."""

    def parse(
        self,
        description: str,
        settings: Iterable[str] | None = None,
        own: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> Flags:
        """Read flags for these settings, or for all that work without HTTP.

        `own` holds the command's other arguments, as options for argparse by their names.
        """

    def fail(self, message: str) -> NoReturn:
        """Raise a `SetupError` that points to the command's help."""

    def settings(self, flags: Flags) -> tuple[Any, Manifest]:
        """Return the settings and the features that they turn on, without loading an app."""

    def factories(self, flags: Flags) -> Mapping[Any, Any]:
        """Return the gateway's services, unopened."""

    def open(self, flags: Flags) -> AbstractAsyncContextManager[Mapping[Any, Any]]:
        """Open the gateway with no HTTP server, and give its services."""
