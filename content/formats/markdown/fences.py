"""What a fence's info string says: the language, a title, and the lines to point out."""

import re

_LANGUAGE = re.compile(r"[\s{.]*([\w+#-]*)(?![\w+#-]*=)")
_TITLE = re.compile(r"""(?:title|file(?:name)?)=["']([^"']*)["']|(?<!=)\[([\d, -]*+[^\]]++)\]""")
_OPTION = re.compile(r"\S+=(?:\"[^\"]*\"|\S*)|\{.*\}|\b(?:lines|wrap|expandable)\b|^[:\S]+")
_LINES = re.compile(
    r"""(?:\b(?P<key>hl_lines|highlight|mark|ins|del)=["'\[{]{1,2}|(?<!=)\{)"""
    r"""(?P<lines>\d[\d, "'-]*+)"""
)
_MARKS = {"ins": "added", "del": "removed"}


def language_of(info: str) -> str:
    return found[1].removesuffix("-vue") if (found := _LANGUAGE.match(info)) else ""


def title_of(info: str) -> str:
    return (found[1] or found[2] or "") if (found := _TITLE.search(info)) else ""


def tab_label(info: str) -> str:
    return title_of(info) or _OPTION.sub("", info.strip()).strip() or language_of(info) or "Code"


def portable_info(info: str) -> str:
    """Rewrite a fence's info string in one form, such as `js;highlight=1,3-4;added=6`."""
    marks = (
        f";{_MARKS.get(found['key'], 'highlight')}="
        + ",".join(re.findall(r"\d+(?:-\d+)?", found["lines"]))
        for found in _LINES.finditer(info)
    )
    return language_of(info) + "".join(marks)
