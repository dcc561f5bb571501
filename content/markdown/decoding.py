"""Bytes to text: every way of saving a file reads as the clean one does."""

import codecs
import re

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_STRAY_RUN = re.compile("[\udc80-\udcff]{4,}")


class Unreadable(Exception):
    """A file has no text to serve. The message says why."""


def decode(data: bytes) -> str:
    """Give text with Unix line ends, or raise `Unreadable` for binary data."""
    # DOS editors end a file with Ctrl-Z, and an interrupted write can pad it with zeros.
    text = _characters(data).lstrip("\ufeff").removesuffix("\x1a")
    text = text.rstrip("\0") or text
    sample = text[:8192]
    if "\0" in text or len(_CONTROL.findall(sample)) > 2 + len(sample) // 50:
        raise Unreadable("it is binary, not text")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text


def _characters(data: bytes) -> str:
    if encoding := _wide_encoding(data):
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            raise Unreadable(f"it is binary, or damaged {encoding.upper()}") from None
    try:
        return data.decode()
    except UnicodeDecodeError:
        text = data.decode(errors="surrogateescape")
    # Windows-1252 has a letter here and there beyond ASCII; these have whole words.
    if len(set("".join(_STRAY_RUN.findall(text)))) > 10 and _is_east_asian(data):
        raise Unreadable("it is in a code page such as GBK or Shift JIS: save it as UTF-8")
    # Byte by byte, since text pasted from Windows often lands in a file that is UTF-8.
    return _STRAY_BYTE.sub(_windows_1252, text)


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # With no mark, UTF-16 shows as zeros in every other byte.
    even, odd = data[0:4096:2].count(0), data[1:4096:2].count(0)
    if max(even, odd) > max(min(len(data), 4096) // 16, 8 * min(even, odd)):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _is_east_asian(data: bytes) -> bool:
    encodings = ("gb18030", "shift_jis", "euc_jp", "euc_kr", "big5")
    return any("\ufffd" not in data.decode(encoding, errors="replace") for encoding in encodings)


def _windows_1252(stray: re.Match[str]) -> str:
    return bytes([ord(stray[0]) - 0xDC00]).decode("cp1252", errors="replace")
