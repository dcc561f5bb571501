"""The file of named keys, which holds only their hashes. This is a stored format."""

import hashlib
import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated

from filelock import FileLock
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from fanlight.capabilities import Caller
from fanlight.capabilities.definition.contracts import PRIVATE
from fanlight.capabilities.definition.rates import Rate
from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.settings import RateText
from fanlight.capabilities.features.setup_files import stamp_of
from fanlight.content.text.decoding import Unreadable, decode

from .grants import HeldScope

logger = logging.getLogger("fanlight.access")

VERSION = 2
"""It added `expires`. A file in which no key expires is written as version 1."""


class Key(BaseModel):
    # A misspelt field must not leave a key with more than was meant.
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._@-]{0,63}$")]
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    scopes: list[HeldScope] = []
    limits: dict[str, RateText] = {}
    """By policy: `api`, `pages` or a capability's name."""
    created: str = ""
    expires: AwareDatetime | None = None

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and self.expires <= datetime.now(UTC)

    @cached_property
    def caller(self) -> Caller:
        limits = {policy: Rate.parse(rate) for policy, rate in self.limits.items()}
        scopes = self.scopes or [PRIVATE]
        # It tells this key from a later one of the same name, which may be someone else's.
        claims = {"jti": self.sha256[:16]}
        return Caller(
            f"key:{self.name}", True, scopes=scopes, limits=limits, credential="key", claims=claims
        )


class _Versioned(BaseModel):
    version: int


class _File(_Versioned):
    keys: list[Key]


def digest_of(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()


def read_keys(path: Path) -> list[Key]:
    try:
        text = decode(path.expanduser().read_bytes())
        if (version := _Versioned.model_validate_json(text).version) not in (1, VERSION):
            raise SetupError(f"The keys file {path} is of version {version}. Upgrade Fanlight.")
        return _File.model_validate_json(text).keys
    except FileNotFoundError:
        raise SetupError(f"There is no keys file {path}. `fanlight keys add` makes it.") from None
    except (OSError, Unreadable, ValidationError) as error:
        raise SetupError(f"Cannot read the keys file {path}: {_cause(error)}") from None


def add_key(
    path: Path,
    name: str,
    scopes: list[str],
    limits: dict[str, str],
    expires: datetime | None = None,
) -> str:
    """Give the new key, which is kept nowhere."""
    secret, today = f"fl_{secrets.token_urlsafe(32)}", datetime.now(UTC).date().isoformat()
    try:
        digest = digest_of(secret.encode())
        key = Key(
            name=name, sha256=digest, scopes=scopes, limits=limits, created=today, expires=expires
        )
    except ValidationError as error:
        raise SetupError(f"The key is not valid: {_cause(error)}") from None
    with _editing(path, may_be_new=True) as keys:
        if any(other.name == name for other in keys):
            raise SetupError(f"There is a key named {name} already. Remove it first.")
        keys.append(key)
    return secret


def remove_key(path: Path, name: str) -> None:
    with _editing(path, may_be_new=False) as keys:
        if all(key.name != name for key in keys):
            raise SetupError(f"No key is named {name!r}. `fanlight keys list` shows them.")
        keys[:] = [key for key in keys if key.name != name]


@contextmanager
def _editing(path: Path, *, may_be_new: bool) -> Iterator[list[Key]]:
    """Give the keys for editing, and then replace the file whole, so that no server reads half."""
    real = path.expanduser().resolve()
    draft = real.with_name(f"{real.name}.new")
    try:
        with FileLock(f"{real}.lock"):
            yield (keys := [] if may_be_new and not real.exists() else read_keys(path))
            draft.touch(0o600)
            file = _File(version=VERSION if any(key.expires for key in keys) else 1, keys=keys)
            draft.write_text(file.model_dump_json(indent=2, exclude_none=True) + "\n")
            if real.exists():  # The server may run as another user.
                status = real.stat()
                draft.chmod(status.st_mode)
                if os.geteuid() == 0:
                    os.chown(draft, status.st_uid, status.st_gid)
            draft.replace(real)
    except OSError as error:
        raise SetupError(f"Cannot write the keys file {path}: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return str(getattr(error, "strerror", None) or error)
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": ")


class NamedKeys:
    """Follows the keys file. While it cannot be read, no named key is accepted."""

    def __init__(self, path: Path) -> None:
        self._path = path.expanduser().absolute()
        self._stamp = stamp_of(self._path)
        self._keys = self._read()
        self._problem: str | None = None

    @property
    def is_broken(self) -> bool:
        self._refresh()
        return self._problem is not None

    def holder(self, digest: str) -> Caller | None:
        self._refresh()
        key = self._keys.get(digest)
        return key.caller if key and not key.has_expired else None

    def has_expired(self, digest: str) -> bool:
        return digest in self._keys and self._keys[digest].has_expired

    def _refresh(self) -> None:
        if (stamp := stamp_of(self._path)) != self._stamp or self._problem:
            try:
                self._stamp, self._keys, self._problem = stamp, self._read(), None
            except SetupError as error:
                if str(error) != self._problem:
                    logger.error("No named key is accepted. %s", error)
                self._keys, self._problem = {}, str(error)

    def _read(self) -> dict[str, Key]:
        return {key.sha256: key for key in read_keys(self._path)}
