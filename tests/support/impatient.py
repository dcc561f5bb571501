"""A gateway with a capability of its own, whose calls hardly wait for the docs."""

from fanlight.capabilities import capability
from fanlight.content import docs as service
from fanlight.gateway import Gateway

service.PATIENT_SECONDS, service.BRIEF_SECONDS = 0, 0.01


@capability(read_only=True)
def double(number: int) -> int:
    """Double a number."""
    return 2 * number


gateway = Gateway(capabilities=[double])
