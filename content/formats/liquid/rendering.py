"""Run a page's Liquid. A condition that cannot be evaluated withholds all of its branches."""

import html
import posixpath
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from ..markdown.front_matter import split_front_matter
from ..markdown.plain import one_line
from ..markdown.structure import read_structure
from ..markdown.syntax import covers, is_markdown
from ..markdown.writing import fenced, indented
from ..marks import MARK, Place
from ..reading import MAX_INCLUDE_DEPTH, Malformed, Reading
from ..withholding.expressions import rule_of
from .expressions import TERM, Scope
from .output import Output
from .parsing import Node, Tag, Text, parse
from .site import Site
from .values import INCOMPLETE, Unknown, items

_INCLUDES = ("include", "include_cached", "include_relative")
_FILE = re.compile(r"(?:\{\{[^{}]*+\}\}|\S)*+")
_VARIABLE = re.compile(r"\{\{([^{}]*+)\}\}")
_PARAMETER = re.compile(rf"""(?<![\w-])([\w-]++)\s*+[=:]\s*+("(?:[^"\\]|\\.)*+"|{TERM})""")
_LOOP = re.compile(rf"([\w-]++)\s++in\s++({TERM})(.*)", re.DOTALL)


def filled(body: str, header: str, reading: Reading) -> str:
    """Return a page's text with its Liquid filled in, and with marks. `header` precedes it."""
    site, place = Site(reading, header), Place(reading.path, header.count("\n") + 1)
    if site.page.get("render_with_liquid") is False:
        return reading.at(place) + body
    page = _Page(reading, site)
    nodes = parse(body, place, (lambda _: True) if header.strip() else _prose(body))
    with suppress(_Break, _Continue):
        page.render(nodes)
    text = page.output.marked()
    if not reading.reserve(max(0, len(MARK.sub("", text)) - len(body) - page.included)):
        raise Malformed("what its Liquid gives passes the limit of `max_file_bytes`")
    return reading.at(place) + text


def _prose(body: str) -> Callable[[int], bool]:
    """Only some sites run a page that has no front matter, so its code is taken as written."""
    found = read_structure(body, mdx=False)
    return lambda offset: not covers(found.code, offset) or covers(found.comments, offset)


class _Break(Exception):
    """Leaves a loop."""


class _Continue(Exception):
    """Leaves one round of a loop."""


class _Page:
    def __init__(self, reading: Reading, site: Site) -> None:
        self.included = 0
        """How many characters have been reserved for includes."""
        self._reading, self._site, self._scope = reading, site, Scope(site.variables)
        self.output = Output(reading, self._scope)
        self._loops = self._depth = 0
        self._reported: set[tuple[Place, str]] = set()

    def render(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            if isinstance(node, Text):
                self.output.copy(*node)
                continue
            self._scope.spend(20 + len(node.markup) // 2)
            try:
                self._tag(node)
            except Unknown:
                if self._is_new(node, ""):
                    self._reading.omit(node.place, f"only Jekyll can fill in {_short(node)}")
                self.output.write("" if node.name else node.written)
                self._skip(node)

    def _tag(self, tag: Tag) -> None:
        scope = self._scope
        if not tag.name:
            # A link to the site's own address is one within the docs.
            if not (self.output.opens_link and tag.markup in ("site.url", "site.baseurl")):
                self.output.write(scope.text(tag.markup))
            return
        if tag.is_open:
            self._withhold(tag, f"text under `{_short(tag)}`, which is never closed")
            return
        match tag.name:
            case "assign":
                name, _, markup = tag.markup.partition("=")
                scope.assigned[name.strip()] = self._value(markup)
            case "capture":
                scope.assigned[tag.markup] = self._captured(tag.body)
            case "if" | "unless" | "case":
                self.output.write()
                self._condition(tag)
            case "for":
                self.output.write()
                self._loop(tag)
            case "break" | "continue":
                raise _Break if tag.name == "break" else _Continue
            case "highlight":
                self._highlight(tag)
            case name if name in _INCLUDES:
                self._include(tag)
            case name if name not in ("comment", "#", "raw"):
                self._leave(tag)  # A link, or a plugin's tag, which later steps may know.
        self.output.write()

    def _leave(self, tag: Tag) -> None:
        self.output.write(tag.written)
        self.output.is_complete = False

    def _value(self, markup: str) -> object:
        with suppress(Unknown):
            return self._scope.value(markup)
        return Unknown

    def _captured(self, nodes: Sequence[Node]) -> str:
        outer, self.output = self.output, Output(self._reading, self._scope)
        try:
            self.render(nodes)
            return self.output.plain()
        finally:
            self.output = outer

    def _condition(self, tag: Tag) -> None:
        is_undecided: bool | None = True
        for branch in tag.branches if tag.name == "case" else (tag, *tag.branches):
            self._scope.spend(20 + len(branch.markup) + len(tag.markup))
            holds = is_undecided and self._holds(branch, tag)
            if holds or self._reading.drafts:
                self.render(branch.body)
                self.output.write()
            elif holds is None or not (self._loops or self._depth):
                self._withhold(branch, rule_of(branch.written, holds))
            is_undecided = None if holds is None else is_undecided and not holds
        if is_undecided is None and not self._reading.drafts:
            self._skip(tag)

    def _holds(self, branch: Tag, first: Tag) -> bool | None:
        markup = branch.markup
        if branch.name == "when":
            values = (word for word in re.findall(TERM, markup) if word != "or")
            self._scope.spend(len(markup) * len(first.markup))
            markup = " or ".join(f"{first.markup} == {value}" for value in values)
        with suppress(Unknown):
            is_last = branch.name == "else" and not markup
            return is_last or self._scope.holds(markup) != (branch.name == "unless")
        return None

    def _skip(self, tag: Tag) -> None:
        """Allow for all that a block might have done, had it been run."""
        self.output.is_complete = False
        names = set()
        for inner in tag.walk():
            self._scope.spend(2, len(inner.markup))
            names.add(inner.name)
            if inner.name in ("assign", "capture"):
                self._scope.assigned[inner.markup.partition("=")[0].strip()] = Unknown
        if not names.isdisjoint(_INCLUDES):
            self._scope.spend(len(self._scope.assigned))
            self._scope.assigned |= dict.fromkeys(self._scope.assigned, Unknown)
        if self._loops and tag.name != "for" and names & {"break", "continue"}:
            raise _Break if "break" in names else _Continue

    def _loop(self, tag: Tag) -> None:
        if not (loop := _LOOP.match(tag.markup)):
            raise Unknown
        options = dict(_PARAMETER.findall(loop[3]))
        whole = items(self._scope.value(loop[2]))
        self._scope.spend(len(whole))
        offset, limit = (self._scope.value(options.get(key, "nil")) for key in ("offset", "limit"))
        if not (isinstance(offset, int | None) and isinstance(limit, int | None)):
            raise Unknown
        chosen = whole[offset:][:limit][:: -1 if "reversed" in loop[3].split() else 1]
        self._loops += 1
        with suppress(_Break):
            for item, forloop in zip(chosen, _rounds(len(chosen)), strict=True):
                self._scope.spend(10)
                with suppress(_Continue), self._scope.within({loop[1]: item, "forloop": forloop}):
                    self.render(tag.body)
                self.output.write()
        self._loops -= 1
        if tag.branches and not chosen:
            self.render(tag.branches[0].body)

    def _highlight(self, tag: Tag) -> None:
        code = (
            textwrap.dedent(self._captured(tag.body).replace(INCOMPLETE, "")).strip("\n").rstrip()
        )
        language = tag.markup.partition(" ")[0]
        if is_markdown(self._reading.path):
            self.output.write(indented(f"\n{fenced(code, language)}\n", " " * tag.margin))
        else:
            self.output.write(
                f'<pre class="language-{html.escape(language)}">{html.escape(code)}</pre>'
            )

    def _include(self, tag: Tag) -> None:
        reading, written = self._reading, next(_FILE.finditer(tag.markup))[0]
        name = _VARIABLE.sub(lambda variable: self._scope.text(variable[1]), written).strip("\"'/")
        is_relative = tag.name == "include_relative"
        folder = posixpath.dirname(reading.path) if is_relative else self._site.includes
        path = posixpath.normpath(posixpath.join(folder, name))
        may_include = reading.may_include() and self._depth < MAX_INCLUDE_DEPTH
        template = reading.files.parse(path, _template) if may_include else None
        size, nodes = template or (0, None)
        if nodes is None or not reading.reserve(size):
            if self._is_new(tag, name):
                reading.broken(tag.place, name, [path])
            self._leave(tag)
            return
        self.included += size
        given = _PARAMETER.findall(tag.markup, len(written))
        parameters = {
            key: term[1:-1].replace('\\"', '"') if term[0] == '"' else self._value(term)
            for key, term in given
        }
        self._depth += 1
        try:
            with self._scope.within({"include": parameters}):
                self.render(nodes)
        finally:
            self._depth -= 1

    def _withhold(self, tag: Tag, rule: str) -> None:
        if self._is_new(tag, rule):
            self._reading.withhold(tag.place, rule)

    def _is_new(self, tag: Tag, report: str) -> bool:
        is_new = (tag.place, report) not in self._reported
        self._reported.add((tag.place, report))
        return is_new


def _template(path: str, source: str) -> tuple[int, list[Node]]:
    start = split_front_matter(source)[1] if is_markdown(path) else 0
    return len(source), parse(source[start:], Place(path, source.count("\n", 0, start) + 1))


def _rounds(length: int) -> Iterator[dict[str, int]]:
    for n in range(length):
        counts = {"index": n + 1, "index0": n, "rindex": length - n, "rindex0": length - n - 1}
        yield counts | {"first": n == 0, "last": n == length - 1, "length": length}


def _short(tag: Tag) -> str:
    return one_line(tag.written, 100)
