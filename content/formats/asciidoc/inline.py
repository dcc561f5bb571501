"""Write the text of a paragraph, a title or a cell as Markdown."""

import html
import re
from collections.abc import Callable
from typing import NamedTuple

from ..markdown.writing import code, escape, formula, link
from ..reading import Reading
from ..withholding.markdown import published_text
from .attributes import Attributes, attribute_list
from .links import Links

# What is finished stands in the text as a number between two characters that no text may hold.
_KEPT = re.compile("\ufdd0([0-9]+)\ufdd1")
_BRACKETS = r"\[(?P<inner>(?:\\\]|[^\[\]]|\[[^\[\]]*+\])*+)\]"
_ROLE = r"(?:\[[\w .#%-]{1,100}+\])?"
_LITERAL = re.compile(
    r"(?P<escaped>\\)?(?:"
    r"(?<!\w)`\+(?P<code>[^`]+?)\+`|\+\+\+(?P<raw>(?:[^+]|\+(?!\+\+))*+)\+\+\+"
    r"|(?<!\bC)\+\+(?P<double>(?:[^+]|\+(?!\+))++)\+\+"
    r"|(?<![\w+;:])\+(?![\s`])(?P<single>[^+]++)(?<!\s)\+(?![\w+])"
    rf"|\b(?P<macro>pass|stem|latexmath|asciimath):(?P<subs>[a-z,]*+){_BRACKETS})"
)
_MONOSPACE = re.compile(
    rf"(?P<escaped>\\)?{_ROLE}(?:``(?P<double>[^`]++)``"
    r"""|(?<![\w"'`])`(?![\s'"]\s)(?P<single>[^`]++)(?<!\s)`(?![\w`]))"""
)
_MACRO = re.compile(
    r"(?P<escaped>\\)?(?:"
    r"\b(?P<name>xref|link|mailto|image|icon|kbd|btn|menu|footnote|anchor|indexterm2?):"
    rf"(?P<target>(?:[^\s\[:][^\s\[]{{0,500}}+)?){_BRACKETS}"
    r"|(?<![\w/])(?P<bracket><)?(?P<url>(?:https?|ftp|irc)://[^\s\[\]<>]++)"
    rf"(?(bracket)>|(?:{_BRACKETS.replace('inner', 'label')})?)"
    r"|<<(?P<id>[\w#/.:][^<>,]*+)(?:,(?P<words>(?:[^<>]|<[^<>]*+>)*+))?>>"
    r"|\[\[(?P<cited>\[)?(?P<anchor>[^\W\d][\w:.-]*+)(?:,(?P<shown>[^\[\]]*+))?\]\](?(cited)\])"
    r"|\(\(\([^()]++\)\)\)|\(\((?P<term>[^()]++)\)\))"
)
_STYLES = [
    (re.compile(rf"(?<!\\){_ROLE}{pattern}"), before, after)
    for mark, before, after in ((r"\*", "**", "**"), ("_", "*", "*"), ("#", "", ""))
    for pattern in (
        rf"{mark}{mark}(?!\s)([^{mark}]++)(?<!\s){mark}{mark}",
        rf"(?<![^\W_]|[;:}}&{mark}]){mark}(?!\s)"
        rf"((?:[^{mark}]|(?<=[^\W_]){mark}(?=[^\W_]))++)(?<!\s){mark}(?![^\W_])",
    )
] + [
    (re.compile(r"(?<!\\)\^([^\s^]++)\^"), "<sup>", "</sup>"),
    (re.compile(r"(?<!\\)~([^\s~]++)~"), "<sub>", "</sub>"),
]
_REPLACEMENTS = {
    "(C)": "©",
    "(R)": "®",
    "(TM)": "™",
    " -- ": " — ",
    "->": "→",
    "=>": "⇒",
    '"`': "“",
    '`"': "”",
    "'`": "‘",
    "`'": "’",
}
_REPLACED = re.compile(
    rf"\\(?P<kept>[*_#^~&']|\.\.\.|--|<[-=]|[-=]>|\((?:C|R|TM)\))"
    rf"|(?<![-=]){'|'.join(map(re.escape, _REPLACEMENTS))}"
    r"|&#?\w{2,30};|(?<=\w)--(?=\w)"
)
_ESCAPED_IN_CODE = re.compile(
    r"\\(?=https?://|&#?\w|[-=]>|\.\.\.|--\w|[*_#]{1,2}\w|\[\[|<<|\w{3,9}:\S{0,200}\[)"
)


class _Piece(NamedTuple):
    markdown: str
    plain: str


class Inline:
    """Converts the text of one page, and gathers its footnotes."""

    def __init__(self, reading: Reading, attributes: Attributes, links: Links) -> None:
        self._reading, self._attributes, self._links = reading, attributes, links
        self._pieces: list[_Piece] = []
        self.footnotes: dict[str, str] = {}

    def __call__(self, text: str) -> str:
        self._pieces.clear()
        return self._convert(self._prepare(re.sub("[\ufdd0\ufdd1]", "", text)))

    def _prepare(self, text: str) -> str:
        text = self._attributes.fill(self._each(_LITERAL, self._literal, text), self._as_text)
        return self._each(_MONOSPACE, self._monospace, text) if "`" in text else text

    def _convert(self, text: str) -> str:
        text = self._each(_MACRO, self._macro, text)
        for pattern, before, after in _STYLES:
            text = pattern.sub(lambda m: self._keep(before) + m[1] + self._keep(after), text)  # noqa: B023
        text = re.sub(r" \+$", lambda _: self._keep("<br>"), text, flags=re.MULTILINE)
        text = escape(_REPLACED.sub(_replacement, text))
        return _KEPT.sub(lambda found: self._pieces[int(found[1])].markdown, text)

    def _each(
        self, pattern: re.Pattern[str], write: Callable[[re.Match[str]], str], text: str
    ) -> str:
        return pattern.sub(
            lambda found: (
                self._as_text(self._plain(found[0][1:])) if found["escaped"] else write(found)
            ),
            text,
        )

    def _keep(self, markdown: str, plain: str = "") -> str:
        self._pieces.append(_Piece(markdown, plain))
        return f"\ufdd0{len(self._pieces) - 1}\ufdd1"

    def _as_text(self, text: str) -> str:
        return self._keep(escape(text), text)

    def _plain(self, text: str) -> str:
        return _KEPT.sub(lambda found: self._pieces[int(found[1])].plain, text)

    def _literal(self, found: re.Match[str]) -> str:
        if found["code"]:
            return self._keep(code(found["code"]), found["code"])
        if text := found["double"] or found["single"]:
            return self._as_text(text)
        text = found["raw"] or (found["inner"] or "").replace("\\]", "]")
        if found["macro"] not in (None, "pass"):
            is_tex = "latexmath" in (found["macro"], self._attributes.values.get("stem"))
            return self._keep(formula(text) if is_tex else code(text), text)
        subs = {name[:1] for name in (found["subs"] or "").split(",")}
        text = self._attributes.fill(text) if "a" in subs else text
        if subs & {"q", "n", "m"}:
            return text
        if subs & {"c", "s"} or "<" not in text:
            return self._as_text(html.unescape(text))
        return self._keep(published_text(text, self._reading), text)

    def _monospace(self, found: re.Match[str]) -> str:
        inner = found["double"] or found["single"]
        macro = _MACRO.fullmatch(inner)
        if macro and not macro["escaped"] and (macro["inner"] or macro["label"] or macro["words"]):
            return inner  # A link in code is a link.
        text = self._plain(_ESCAPED_IN_CODE.sub("", inner))
        return self._keep(code(text), text)

    def _macro(self, found: re.Match[str]) -> str:
        links = self._links
        if url := found["url"]:
            if found["label"] is not None:
                return self._link(url, found["label"])
            bare = url if found["bracket"] else url.rstrip(".,;:!?)*_'\"")
            bare += ")" * (bare.count("(") > bare.count(")") and url[len(bare) :][:1] == ")")
            return self._link(bare, "") + url[len(bare) :]
        if found["id"]:
            words = self._convert((found["words"] or "").strip())
            return self._keep(links.reference(self._plain(found["id"]).strip(), words))
        if name := found["anchor"]:
            title = self._plain(found["shown"] or "").strip()
            cited = f"[{title or name}]" if found["cited"] else ""
            return self._keep(links.anchor(name, cited or title)) + cited
        if found["name"]:
            return self._named(
                found["name"], self._plain(found["target"]), found["inner"].replace("\\]", "]")
            )
        return found["term"] or ""

    def _named(self, name: str, target: str, inner: str) -> str:
        links, plain = self._links, self._plain(inner)
        match name:
            case "xref":
                return self._keep(links.reference(target, self._convert(_label(inner))))
            case "link" | "mailto":
                return self._link(
                    links.address(target) if name == "link" else f"mailto:{target}", inner
                )
            case "image":
                options = attribute_list(plain)
                image = links.image(target, options.get("alt") or options.get("1", ""))
                return self._keep(
                    link(image, options["link"]) if "://" in options.get("link", "") else image
                )
            case "kbd":
                return self._keep(
                    f"<kbd>{escape(re.sub(r'(?<=[a-z]), ?', '+', plain))}</kbd>", plain
                )
            case "btn" | "menu":
                steps = filter(None, map(str.strip, [target, *plain.split(">")]))
                return self._keep(f"**{escape(' › '.join(steps))}**", plain)
            case "footnote":
                key = re.sub(r"\W", "-", target) or str(len(self.footnotes) + 1)
                self.footnotes[key] = self.footnotes.get(key) or self._convert(inner)
                return self._keep(f"[^{key}]")
            case "anchor":
                return self._keep(links.anchor(target, plain))
            case "icon":  # In a table, it is often all that a cell says.
                return self._as_text(attribute_list(plain).get("title") or f"[{target}]")
        return inner if name == "indexterm2" else ""

    def _link(self, url: str, inner: str) -> str:
        url, label = self._plain(url), _label(inner).removesuffix("^")
        # An address in a link's words is no second link.
        label = re.sub(r"(?<!\\)\b(?=(?:https?|ftp|irc)://)", r"\\", label)
        return self._keep(
            link(self._convert(label) or escape(url.removeprefix("mailto:")), url), url
        )


def _label(inner: str) -> str:
    """Return a link's words, without any attributes after them."""
    has_attributes = re.search(r"(?:^|,) ?(?:window|role|title|id|opts|xrefstyle)=", inner)
    return attribute_list(inner).get("1", "") if has_attributes else inner


def _replacement(found: re.Match[str]) -> str:
    return (
        found["kept"] or _REPLACEMENTS.get(found[0]) or html.unescape(found[0]).replace("--", "—")
    )
