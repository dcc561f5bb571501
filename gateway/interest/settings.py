"""The `[interest]` table of fanlight.toml. Each key is also `FANLIGHT_INTEREST_<KEY>`."""

import re
from email.utils import parseaddr
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PositiveInt, SecretStr

DATABASE = Path("interest.sqlite3")
DAILY_CAP = 1000

_ADDRESS = r"[A-Za-z0-9_.+'=-]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*"
_SENDER = re.compile(rf'{_ADDRESS}|("[^"]*" *|[^"<>,;:@]*)<{_ADDRESS}>')


def _smtp_url(secret: SecretStr) -> SecretStr:
    try:
        url = urlsplit(secret.get_secret_value())
        has_host = bool(url.hostname) and url.port != 0
        is_whole = has_host and url.path in ("", "/") and not (url.query or url.fragment)
    except ValueError:  # Its message can quote a piece of the password.
        is_whole = False
    if not is_whole or url.scheme not in ("smtp", "smtps", "smtp+plain"):
        raise ValueError(
            "write it as smtp://, smtps:// or smtp+plain:// and then [USER:PASSWORD@]HOST[:PORT], "
            "with any of / ? # % [ ] in the password percent-encoded"
        )
    if bool(url.username) != bool(url.password):
        raise ValueError("give both a user and a password, or neither")
    return secret


def _one_line(text: str) -> str:
    if not text.isprintable():
        raise ValueError("write it on one line, with no control characters")
    return text


def _sender(text: str) -> str:
    if not _SENDER.fullmatch(_one_line(text)) or "@" not in parseaddr(text)[1]:
        raise ValueError("write one address, as hello@example.com or Shop <hello@example.com>")
    return text


class InterestSettings(BaseModel):
    """The settings of `joinInterest`. Setting any of them turns it on."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, hide_input_in_errors=True, use_attribute_docstrings=True
    )

    smtp_url: Annotated[SecretStr, AfterValidator(_smtp_url)]
    """The mail server, with any user and password."""
    sender: Annotated[str, AfterValidator(_sender)]
    """The From address of the confirmation mail."""
    database: Path = DATABASE
    """The SQLite file that holds the sign-ups."""
    title: Annotated[str, Field(max_length=100), AfterValidator(_one_line)] | None = None
    """What mail and pages call the list. The default is the public URL's host."""
    daily_cap: PositiveInt = DAILY_CAP
    """Sign-ups taken, and mails sent, in any 24 hours."""
