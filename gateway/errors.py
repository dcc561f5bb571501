"""The error that stops a gateway from starting."""


class SetupError(ValueError):
    """The settings or the machine rule out starting. The message is one line, with the fix."""
