"""The settings of code mode."""

from typing import Annotated

from pydantic import Field, PositiveInt

from fanlight.capabilities.definition.rates import Limits, Rate
from fanlight.capabilities.features.settings import KIB, MIB, RateText
from fanlight.content.settings import SemanticSettings


class CodeModeSettings(SemanticSettings):
    """The sandbox's size, and the limits on programs."""

    no_code_mode: bool = False
    """Leave out execute and searchTools."""
    sandbox_workers: Annotated[int, Field(ge=2)] = 4
    """Programs that run at once, in each server process."""
    sandbox_queue: Annotated[int, Field(ge=0)] = 64
    """Programs that may wait for a worker."""
    program_code_bytes: PositiveInt = 64 * KIB
    """The size of a program."""
    program_wall_seconds: Annotated[float, Field(ge=0.01)] = 10
    """A program's time from start to end."""
    program_max_wall_seconds: Annotated[float, Field(ge=0.01)] = 120
    """The longest `timeout` that a caller with a key or a token may ask for."""
    program_cpu_seconds: Annotated[float, Field(ge=0.01)] = 1
    """A program's computing time."""
    program_memory_bytes: Annotated[int, Field(ge=4 * MIB)] = 64 * MIB
    """A program's memory."""
    program_tool_calls: PositiveInt = 100
    """Tool calls in a program."""
    program_concurrent_calls: PositiveInt = 8
    """A program's tool calls that run at once."""
    program_result_bytes: Annotated[int, Field(ge=4)] = MIB
    """The size of a program's result."""
    program_log_bytes: PositiveInt = 64 * KIB
    """The size of a program's logs; the rest is cut."""
    execute_limit: RateText = "6/minute"
    """Programs, for each anonymous caller."""
    signed_in_execute_limit: RateText = "120/minute"
    """Programs, for each caller with a key or a token."""
    execute_total_limit: RateText = "300/minute"
    """Programs, for all anonymous callers together."""

    @property
    def signed_in_limits(self) -> Limits:
        """Return the limits of `execute`. One that the operator has set for all callers holds."""
        chosen = self.model_fields_set
        is_common = "execute_limit" in chosen and "signed_in_execute_limit" not in chosen
        each = self.execute_limit if is_common else self.signed_in_execute_limit
        total = Rate.parse(self.execute_total_limit) if "execute_total_limit" in chosen else None
        return Limits((Rate.parse(each),), total)

    @property
    def longest_program_seconds(self) -> float:
        return max(self.program_wall_seconds, self.program_max_wall_seconds)
