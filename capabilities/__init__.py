"""Define capabilities: typed functions that every protocol serves.

The names in `__all__` are the public interface; the submodules are not.
"""

from .calls.approvals import ApprovalRequest, confirm_with_caller
from .calls.callers import Caller
from .calls.context import Context
from .calls.hooks import Call, Proceed
from .definition.contracts import Capability, Contract
from .definition.decorators import capability, contract
from .definition.failure import Failure
from .definition.resources import prompt, resource
from .definition.services import inject
from .definition.standard_failures import (
    ApprovalDenied,
    ApprovalPending,
    ApprovalRequired,
    Busy,
    CannotAsk,
    Forbidden,
    InputRequired,
    InternalError,
    InvalidInput,
    NoSuchQuestion,
    RateLimited,
    TimedOut,
    TooLarge,
    Unauthorized,
    UnknownCapability,
)
from .errors import DefinitionError

__all__ = [
    "ApprovalDenied",
    "ApprovalPending",
    "ApprovalRequest",
    "ApprovalRequired",
    "Busy",
    "Call",
    "Caller",
    "CannotAsk",
    "Capability",
    "Context",
    "Contract",
    "DefinitionError",
    "Failure",
    "Forbidden",
    "InputRequired",
    "InternalError",
    "InvalidInput",
    "NoSuchQuestion",
    "Proceed",
    "RateLimited",
    "TimedOut",
    "TooLarge",
    "Unauthorized",
    "UnknownCapability",
    "capability",
    "confirm_with_caller",
    "contract",
    "inject",
    "prompt",
    "resource",
]
