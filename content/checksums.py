"""Notice cached bytes that have changed since they were written."""

import zlib


def seal(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4) + data


def unseal(sealed: bytes) -> bytes | None:
    """The data, or None if it is damaged."""
    return sealed[4:] if seal(sealed[4:]) == sealed else None
