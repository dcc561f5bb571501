"""Define capabilities: typed functions that every protocol serves.

The names in `__all__` are the public interface; the submodules are not.
"""

from .approvals import ApprovalRequest, confirm_with_caller
from .context import Caller, Context
from .contracts import Capability, Contract
from .decorators import capability, contract
from .failure import Failure
from .failures import (
    ApprovalDenied,
    ApprovalRequired,
    Busy,
    InternalError,
    InvalidInput,
    RateLimited,
    TimedOut,
    TooLarge,
    Unauthorized,
    UnknownCapability,
)
from .services import inject
from .signatures import DefinitionError

__all__ = [
    "ApprovalDenied",
    "ApprovalRequest",
    "ApprovalRequired",
    "Busy",
    "Caller",
    "Capability",
    "Context",
    "Contract",
    "DefinitionError",
    "Failure",
    "InternalError",
    "InvalidInput",
    "RateLimited",
    "TimedOut",
    "TooLarge",
    "Unauthorized",
    "UnknownCapability",
    "capability",
    "confirm_with_caller",
    "contract",
    "inject",
]
