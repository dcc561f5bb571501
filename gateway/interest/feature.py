"""The interest list as a feature. Few gateways use it, so the rest is loaded only for those."""

from importlib.util import find_spec
from typing import Annotated

from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.commands import CommandLine
from fanlight.capabilities.features.declarations import Feature
from fanlight.capabilities.features.plugins import Plugin
from fanlight.capabilities.features.settings import CommonSettings, Mark

from .settings import InterestSettings


class InterestTable(CommonSettings):
    """Whether to serve the interest list."""

    interest: Annotated[InterestSettings | None, Mark.SOURCE, Mark.NO_FLAG] = None
    """A table of settings that turns on joinInterest."""


def make_plugin(settings: InterestSettings) -> Plugin:
    if not all(map(find_spec, ("aiosmtplib", "email_validator"))):
        raise SetupError("joinInterest needs the `interest` extra: pip install '.[interest]'.")
    from .plugin import interest_plugin

    return interest_plugin(settings)


def _export(command: CommandLine) -> int:
    from .command import export

    return export(command)


FEATURE = Feature(
    settings=InterestTable,
    is_on=lambda settings: settings.interest is not None,
    plugin=lambda settings: make_plugin(settings.interest),
    commands={"interest": _export},
)
