"""The port that each language implements."""

from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ..wire import Fault, Limits, Program

if TYPE_CHECKING:
    from .host import Host

GUEST = Path(__file__).with_name("guest")
ONLY_TOOLS = "There is no network, file, environment or package here: use `tools`."


class ProgramError(Exception):
    """Ends the run. A program cannot catch it."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.message)
        self.fault = fault


class Engine(Protocol):
    def prepare(self) -> None:
        """Throw the last run's interpreter away and build the next, while nobody is waiting."""

    def run(self, program: Program, host: "Host") -> None:
        """Give `host` the program's result and see its calls out, or raise `ProgramError`."""

    def interrupt(self) -> None:
        """Stop the program, from another thread: it has used up this process's CPU time."""


def out_of_memory(limits: Limits) -> Fault:
    size = limits["memory_bytes"] / 2**20
    message = f"The program needed more than {size:g} MiB of memory. Keep less data at a time."
    return Fault("MemoryExceeded", message)
