"""The errors that stop a gateway from being defined or started."""


class DefinitionError(TypeError):
    """A capability, failure or gateway is defined wrongly. The message names the fix."""


class SetupError(ValueError):
    """The settings or the machine rule out starting. The message is one line, with the fix."""
