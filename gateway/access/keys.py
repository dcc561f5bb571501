"""The file of named keys, which holds only their hashes. This is a stored format."""

import hashlib
import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from filelock import FileLock
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from fanlight.capabilities import Caller
from fanlight.capabilities.calls.callers import EVERY_SCOPE
from fanlight.capabilities.definition.contracts import PRIVATE, checked_scope
from fanlight.capabilities.definition.rates import Rate
from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.settings import RateText
from fanlight.content.text.decoding import Unreadable, decode

logger = logging.getLogger("fanlight.access")

VERSION = 1


def _scope(text: str) -> str:
    return text if text == EVERY_SCOPE else checked_scope(text)


class Key(BaseModel):
    # A misspelt field must not leave a key with more than was meant.
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._@-]{0,63}$")]
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    scopes: list[Annotated[str, AfterValidator(_scope)]] = []
    limits: dict[str, RateText] = {}
    """By policy: `api`, `pages` or a capability's name."""
    created: str = ""

    def caller(self) -> Caller:
        limits = {policy: Rate.parse(rate) for policy, rate in self.limits.items()}
        scopes = self.scopes or [PRIVATE]
        return Caller(f"key:{self.name}", True, scopes=scopes, limits=limits, credential="key")


class _Versioned(BaseModel):
    version: int


class _File(_Versioned):
    keys: list[Key]


def digest_of(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()


def read_keys(path: Path) -> list[Key]:
    try:
        text = decode(path.expanduser().read_bytes())
        if (version := _Versioned.model_validate_json(text).version) != VERSION:
            raise SetupError(f"The keys file {path} is of version {version}. Upgrade Fanlight.")
        return _File.model_validate_json(text).keys
    except FileNotFoundError:
        raise SetupError(f"There is no keys file {path}. `fanlight keys add` makes it.") from None
    except (OSError, Unreadable, ValidationError) as error:
        raise SetupError(f"Cannot read the keys file {path}: {_cause(error)}") from None


def add_key(path: Path, name: str, scopes: list[str], limits: dict[str, str]) -> str:
    """Give the new key, which is kept nowhere."""
    secret, today = f"fl_{secrets.token_urlsafe(32)}", datetime.now(UTC).date().isoformat()
    try:
        digest = digest_of(secret.encode())
        key = Key(name=name, sha256=digest, scopes=scopes, limits=limits, created=today)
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
            draft.write_text(_File(version=VERSION, keys=keys).model_dump_json(indent=2) + "\n")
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
        self._stamp = self._stamp_now()
        self._callers = self._read()
        self._problem: str | None = None

    @property
    def is_broken(self) -> bool:
        self._refresh()
        return self._problem is not None

    def holder(self, digest: str) -> Caller | None:
        self._refresh()
        return self._callers.get(digest)

    def _refresh(self) -> None:
        if (stamp := self._stamp_now()) != self._stamp or self._problem:
            try:
                self._stamp, self._callers, self._problem = stamp, self._read(), None
            except SetupError as error:
                if str(error) != self._problem:
                    logger.error("No named key is accepted. %s", error)
                self._callers, self._problem = {}, str(error)

    def _read(self) -> dict[str, Caller]:
        return {key.sha256: key.caller() for key in read_keys(self._path)}

    def _stamp_now(self) -> tuple[int, ...]:
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size
