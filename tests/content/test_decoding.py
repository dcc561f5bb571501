import codecs
import re
import unicodedata

import pytest

from fanlight.content.text.decoding import Unreadable, decode, decoded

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


JAPANESE = "# インストール\n\nパッケージをダウンロードして、設定を変更してください。"
CHINESE = "# 安装\n\n请先下载软件包，然后根据需要修改配置文件中的设置。"
RUSSIAN = "# Установка\n\nСначала скачайте пакет, затем измените настройки."


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (RUSSIAN, "cp1251"),
        (RUSSIAN, "koi8-r"),
        (CHINESE, "gbk"),
        (JAPANESE, "shift_jis"),
        (JAPANESE, "euc_jp"),
        ("# Größe\n\nDie Straße führt über die Brücke – für 5 €.", "cp1252"),
    ],
)
def test_a_page_in_a_national_encoding_reads_right(page_of, text, encoding):
    assert page_of(text.encode(encoding)).text == text


@pytest.mark.parametrize(
    ("declaration", "encoding", "text"),
    [
        ('charset="ISO-8859-15"', "iso8859-15", "5 € for an œuf"),
        ("http-equiv=Content-Type content='text/html; charset=latin2'", "iso8859-2", "Śląsk"),
        ("charset=iso-8859-5", "iso8859-5", "Да"),
        ("charset=macintosh", "mac-roman", "café"),
        ("charset=iso-8859-1", "cp1252", "“5 €”"),
        ("charset=gb2312", "gbk", "安裝"),
        ("charset=shift_jis", "cp932", "①の設定"),
        ("charset=iso-8859-15", "utf-8", "5 € for an œuf"),
        ("charset=iso-8859-15", "utf-16", "5 € for an œuf"),
    ],
)
def test_html_is_read_as_it_declares_unless_it_was_resaved_in_unicode(declaration, encoding, text):
    page = f"<!doctype html><meta {declaration}><p>{text}"
    assert decoded(page.encode(encoding)) == (page, None)


@pytest.mark.parametrize("head", ["", "<meta charset=utf-8>", "<meta charset=none>"])
def test_html_with_no_true_declaration_is_a_guess(head):
    page = f"<html>{head}<p>{RUSSIAN}"
    assert decoded(page.encode("cp1251")) == (page, "Windows-1251")


@pytest.mark.parametrize("text", ["BM25 ranks pages", "MZ is a header", "ID3 tags", "GIF89a"])
def test_text_that_starts_like_a_binary_format_is_text(text):
    assert decode(f"{text} — é".encode()) == f"{text} — é"


def test_the_only_accent_may_come_late():
    text = "plain words\n" * 50_000 + "café"
    assert decode(text.encode()) == text


def test_a_guessed_encoding_is_named_at_the_start_and_by_check(load, check, caplog):
    files = {
        "index.md": '--8<-- "part.txt"',
        "part.txt": RUSSIAN.encode("cp1251"),
        "stray.md": "# Réglages\n\nOù se trouve la clé".encode() + b"\n\nC\x92est tout.",
        "cut.md": "Ask José about the café".encode()[:-1],
        "wide.md": RUSSIAN.encode("utf-16"),
    }
    load(files)
    for report in (caplog.text, check(files).as_text()):
        assert re.search(r"part\.txt: .*read as Windows-1251", report)
        assert re.search(r"stray\.md: .*not valid Unicode, so read as \w+", report)
        assert re.search(r"cut\.md: .*damaged utf-8 text \(unexpected end", report)
        assert "wide.md: not" not in report
        assert "index.md" not in report
