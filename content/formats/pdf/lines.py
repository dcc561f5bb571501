"""Get a PDF's lines of text and its bookmarks, with PDFium."""

import ctypes
import math
import re
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from ..reading import Malformed, Reading

HYPHEN = "\xad"
"""Ends a line that breaks a word."""

# PDFium may not be called from two threads at once, even for two files.
_LOCK = threading.Lock()
_LINE = re.compile(r"[^\r\n\x02\ufffe]++[\x02\ufffe]?")
_MONOSPACE = re.compile(
    rb"(?i)mono(?!type)|courier|consol|menlo|(?<!uni)code|typewriter|cmtt|sftt|txtt|mplus1mn|nimbusmon"
)
# Fonts give ligatures for letters, and radicals for the Chinese characters that look the same.
_LOOK_ALIKE = re.compile("[\ufb00-\ufb06\u2f00-\u2fd5]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\uf8ff\uffff]")
_MARGIN, _CELL_GAP = 0.18, 1.5
_ENCRYPTED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)


class Line(NamedTuple):
    """One line of a page. Lengths are in points."""

    text: str
    left: float
    right: float
    baseline: float
    """From the foot of the page."""
    size: float
    is_code: bool
    is_outer: bool
    """Whether it is near the head or the foot of the page."""
    cells: tuple[str, ...]
    """Its text, parted at each gap that is too wide for a space."""


class Bookmark(NamedTuple):
    title: str
    level: int
    page: int
    """From 0."""


class Content(NamedTuple):
    title: str
    pages: list[list[Line]]
    bookmarks: list[Bookmark]
    scans: list[int]
    """The numbers of the pages that have a picture and no text."""


def extract(data: bytes, reading: Reading) -> Content:
    """Raise `Malformed` for a file that is encrypted, damaged or too long."""
    try:
        with _LOCK, closing(pdfium.PdfDocument(data)) as document:
            title = _clean(document.get_metadata_value("Title"))
            content = Content(title, [], list(_bookmarks(document)), [])
            for number in range(len(document)):
                with closing(document[number]) as page, closing(page.get_textpage()) as text:
                    if not reading.reserve(text.count_chars() + 1):
                        raise Malformed("its text is longer than `max_file_bytes`")
                    content.pages.append(lines := list(_lines(text, page.get_bbox())))
                    if not lines and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])):
                        content.scans.append(number + 1)
            return content
    except pdfium.PdfiumError as error:
        if error.err_code in _ENCRYPTED:
            raise Malformed("it is encrypted; save a copy that needs no password") from None
        raise Malformed("it is damaged, or is no PDF") from None


def _bookmarks(document: pdfium.PdfDocument) -> Iterator[Bookmark]:
    for bookmark in document.get_toc():
        destination = bookmark.get_dest()
        if destination and (page := destination.get_index()) is not None:
            yield Bookmark(_clean(bookmark.get_title()), bookmark.level, page)


def _lines(page: pdfium.PdfTextPage, box: tuple[float, ...]) -> Iterator[Line]:
    # One at a time, since the text of a whole page leaves out some, and so shifts the others.
    codes = (raw.FPDFText_GetUnicode(page.raw, n) for n in range(page.count_chars()))
    text = "".join(chr(min(code, 0x10FFFF)) for code in codes)
    _, foot, _, head = box
    for inked in _runs(page, text):
        samples = [inked[len(inked) * fifth // 5] for fifth in range(5)]
        size = round(sorted(_size(page, n) for n in samples)[2], 1) or 1
        parted = "".join(_characters(page, text, inked, size)).split("\t")
        cells, baseline = tuple(filter(None, map(_clean, parted))), _baseline(page, samples[2])
        yield Line(
            text=" ".join(cells) + HYPHEN * (text[inked[-1]] in "\x02\ufffe"),
            left=page.get_charbox(inked[0], loose=True)[0],
            right=page.get_charbox(inked[-1], loose=True)[2],
            baseline=baseline,
            size=size,
            is_code=sum(_is_monospace(page, n) for n in (*samples, inked[-1])) >= len(samples),
            is_outer=min(baseline - foot, head - baseline) < _MARGIN * (head - foot),
            cells=cells,
        )


def _runs(page: pdfium.PdfTextPage, text: str) -> list[list[int]]:
    """Return the indexes of each line's characters, without its spaces."""
    runs: list[list[int]] = []
    for found in filter(lambda found: _clean(found[0]), _LINE.finditer(text)):
        inked = [n for n in range(*found.span()) if not text[n].isspace()]
        # PDFium also ends a line at a raised or a lowered character.
        if runs:
            before, first = runs[-1][-1], inked[0]
            size, drop = _size(page, before), _baseline(page, before) - _baseline(page, first)
            if abs(drop) < 0.7 * size and _gap(page, before, first) > -size:
                runs[-1] += inked
                continue
        runs.append(inked)
    return runs


def _characters(
    page: pdfium.PdfTextPage, text: str, inked: list[int], size: float
) -> Iterator[str]:
    """Yield a line, with a tab for a wide gap, and `^` before a raised number: 2^31 is not 231."""
    gaps = {n: _gap(page, before, n) / size for before, n in pairwise(inked) if n > before + 1}
    # In a justified line all spaces are wide, and wider still after a full stop.
    least = min(gaps.values(), default=0)
    widest_space = _CELL_GAP if least > _CELL_GAP else max(_CELL_GAP, 4 * least)
    yield text[inked[0]]
    for before, n in pairwise(inked):
        is_number = text[before].isalnum() and (text[n].isdecimal() or text[n] in "-−")
        rise = _baseline(page, n) - _baseline(page, before) if is_number else 0
        if rise > size / 5 and _size(page, n) < _size(page, before):
            yield "^"
        elif n in gaps and (text[before + 1] != "\r" or gaps[n] > 0.2):
            yield "\t" if gaps[n] > widest_space else " "
        yield text[n]


def _gap(page: pdfium.PdfTextPage, before: int, after: int) -> float:
    return float(page.get_charbox(after)[0] - page.get_charbox(before)[2])


def _baseline(page: pdfium.PdfTextPage, index: int) -> float:
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(page.raw, index, x, y)
    return y.value


def _size(page: pdfium.PdfTextPage, index: int) -> float:
    """Many programs set every font at one point, and scale the text."""
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(page.raw, index, matrix)
    return float(abs(raw.FPDFText_GetFontSize(page.raw, index)) * math.hypot(matrix.c, matrix.d))


def _is_monospace(page: pdfium.PdfTextPage, index: int) -> bool:
    name = ctypes.create_string_buffer(200)
    raw.FPDFText_GetFontInfo(page.raw, index, name, len(name), None)
    return bool(_MONOSPACE.search(name.value))


def _clean(text: str) -> str:
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    text = _LOOK_ALIKE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    # Word's bullet is a private character of its Symbol font.
    return " ".join(_UNPRINTABLE.sub("", text.replace("\uf0b7", "•").replace("\ufffe", "")).split())
