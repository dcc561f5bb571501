"""The approvers' queue as a feature. It is offered only while some capability has `approvers`."""

from fanlight.capabilities.calls.queue import QUEUE_PATH
from fanlight.capabilities.features.declarations import Feature, OwnPages
from fanlight.capabilities.features.plugins import Plugin

from .capabilities import approvers_capabilities
from .queue import QueuePage

_CAPABILITIES = approvers_capabilities()

FEATURE = Feature(
    plugin=lambda settings: Plugin(capabilities=_CAPABILITIES),
    pages=OwnPages(QUEUE_PATH, QueuePage),
    spare_names=[capability.name for capability in _CAPABILITIES],
)
