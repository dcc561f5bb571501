"""The settings that every feature can read, and the parts from which each declares its own."""

import re
from enum import Enum, auto
from pathlib import Path
from typing import Annotated, get_args, get_origin
from urllib.parse import urlsplit

from platformdirs import user_cache_path, user_state_path
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PositiveFloat,
    PositiveInt,
)
from pydantic.fields import FieldInfo

from ..definition.rates import Rate

KIB, MIB = 1024, 1024 * 1024


class Mark(Enum):
    """Put in a setting's `Annotated` to tell the command line how to treat it."""

    SOURCE = auto()
    """Setting it gives the gateway something to serve."""
    HTTP_ONLY = auto()
    """It is a flag of `fanlight serve` alone."""
    REPEATED = auto()
    """Its flag is its name without the final s, and is given once for each item."""
    NO_FLAG = auto()
    """It is a table, or a secret that a flag would show to whoever can list processes."""


def split_list(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


def is_list(field: FieldInfo) -> bool:
    """Return whether a setting holds several values, which text separates with commas."""
    kinds = (field.annotation, *get_args(field.annotation))
    return any(get_origin(kind) in (list, tuple, set, frozenset) for kind in kinds)


def web_url(text: str) -> str:
    url = urlsplit(text)
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
        raise ValueError("write a whole address, such as https://docs.example.com")
    if url.query or url.fragment or "@" in url.netloc or not text.isascii() or " " in text:
        raise ValueError("write it in ASCII, with no space, query, fragment or password")
    return text.rstrip("/")


def _name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9._-]{0,63}", text):
        raise ValueError("start with a letter, and use up to 64 letters, digits, dots, _ and -")
    return text


def _rate(text: str) -> str:
    Rate.parse(text)
    return text


COMMA_SEPARATED = BeforeValidator(split_list)
RateText = Annotated[str, AfterValidator(_rate), Mark.HTTP_ONLY]


class CommonSettings(BaseModel):
    """The base of each feature's settings. The gateway's `Settings` joins them all."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    name: Annotated[str, AfterValidator(_name)] = "docs"
    """The site's name, which starts every page id."""
    description: str | None = None
    """One sentence about the gateway, for its cards."""
    public_url: Annotated[str, AfterValidator(web_url)] | None = None
    """The address that callers use, when a proxy is in front."""
    private: Annotated[bool, Mark.HTTP_ONLY] = False
    """Serve nothing without a key, pages included."""
    workers: Annotated[PositiveInt, Mark.HTTP_ONLY] = 1
    """Server processes. More than one needs Redis."""
    approval_seconds: PositiveFloat = 300
    """How long a call waits to be confirmed, or for the answer to a question."""
    approver_seconds: PositiveFloat = 86_400
    """How long a request for someone else's approval lasts, until its call is repeated."""
    cache_dir: Path | None = None
    """Where the built docs and compiled code are cached."""
    state_dir: Path | None = None
    """Where approvals and paused programs are kept when there is no Redis."""

    @property
    def cache_root(self) -> Path:
        return Path(self.cache_dir or user_cache_path("fanlight")).expanduser().absolute()

    @property
    def state_root(self) -> Path:
        return Path(self.state_dir or user_state_path("fanlight")).expanduser().absolute()
