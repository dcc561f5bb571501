import codecs
import unicodedata

import pytest

from fanlight.content.markdown.decoding import Unreadable, decode

CLEAN = (
    "---\ntitle: Café “menu”\n---\n\n## Crème brûlée\n\nIt costs €5 — see [more](#crème-brûlée).\n"
)

SAVED = {
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "utf-16 with no mark": CLEAN.encode("utf-16-le"),
    "utf-32": CLEAN.encode("utf-32"),
    "windows-1252": CLEAN.encode("cp1252"),
    "mixed": CLEAN[:30].encode() + CLEAN[30:].encode("cp1252"),
    "decomposed": unicodedata.normalize("NFD", CLEAN).encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_resaved_file_reads_as_the_clean_one(page_of, form):
    page, clean = page_of(SAVED[form], "PAGE.MD"), page_of(CLEAN)
    assert (page.title, page.text, page.digest) == ("Café “menu”", clean.text, clean.digest)


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", bytes(range(1, 256)) * 9])
def test_binary_data_is_refused(data):
    with pytest.raises(Unreadable, match="binary"):
        decode(data)


def test_terminal_colours_are_text():
    assert decode(b"\x1b[1mbold\x1b[0m" * 50) == "\x1b[1mbold\x1b[0m" * 50


@pytest.mark.parametrize("encoding", ["gbk", "shift_jis", "euc_jp"])
def test_another_code_page_is_refused_and_not_misread(encoding):
    with pytest.raises(Unreadable, match="save it as UTF-8"):
        decode(
            "# インストール\n\nパッケージをダウンロードして、設定を変更してください。".encode(
                encoding
            )
        )


def test_windows_1252_that_is_thick_with_accents_is_still_read():
    text = "€‚ƒ„…†‡ àáâãäåæ èéêë ÄÖÜß"
    assert decode(text.encode("cp1252")) == text
