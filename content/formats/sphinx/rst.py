"""reStructuredText as Markdown."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count

from docutils import nodes
from docutils.statemachine import string2lines

from ..markdown import writing
from ..markdown.headings import slugify
from ..markdown.syntax import is_markdown
from ..markdown.writing import blocks, bullets, code, escape, fenced, link
from ..marks import Place, Target
from . import inclusion
from .conditions import CONDITIONAL, without_hidden_blocks
from .context import Context, Directive, is_option, take_options
from .directives import directive_text, label_anchor, normal_name
from .fields import fields_text
from .roles import label_link, require_few_roles, role_text
from .rst_parser import MAX_LINE_CHARS, Call, Role, Unparsed, first_title_style, parse

_SELF = "<text>"
_ERROR = 3
_TOO_LONG = f"a line or a paragraph has over {MAX_LINE_CHARS:,} characters"
_PAGE_FIELDS = frozenset({"orphan", "tocdepth", "nosearch", "no-search", "nocomments", "hide-toc"})


def convert(text: str, context: Context) -> str:
    if max(map(len, text.split("\n"))) > MAX_LINE_CHARS:
        context.omit(f"shown as plain text: {_TOO_LONG}")
        return fenced(without_hidden_blocks(text))
    require_few_roles(text)
    return _Writer(context).write(text)


def _is_message(node: nodes.Node) -> bool:
    return isinstance(node, nodes.system_message) or isinstance(node.parent, nodes.system_message)


class _Writer:
    def __init__(self, context: Context) -> None:
        self._context, self._page = context, context.page
        self._level = context.level
        self._chains: dict[str, tuple[str, ...]] = {}
        """For each included file, those through which it came."""
        self._anonymous: Iterator[nodes.target] = iter(())
        self._notes, self._note_references = count(1), count(1)
        self._place = context.place

    def write(self, text: str) -> str:
        document = parse(text, _SELF, self._insert, self._page.count_nested)
        self._learn(document)
        return self._blocks(document.children)

    def _insert(self, call: Call) -> tuple[str, list[str]] | None:
        """Return an included file's lines for the parser, since it shares its page's names."""
        directive = self._directive(call)
        name = directive.argument
        is_rst = not is_markdown(name) and not directive.options.keys() & {
            "literal",
            "code",
            "parser",
        }
        if (
            directive.name != "include"
            or not is_rst
            or name.startswith("<")
            or self._context.unknown
        ):
            return None
        if not (found := inclusion.load(directive, name)):
            return _SELF, [f"*Not in these docs:* ``{name}``"]
        place, text = found
        self._chains[place.file] = (*directive.context.included, place.file)
        return place.file, [""] * (place.line - 1) + string2lines(text, convert_whitespace=True)

    def _learn(self, document: nodes.document) -> None:
        """Collect the document's names first, since one may be used before it is defined."""
        elements = [node for node in document.findall(nodes.Element) if not _is_message(node)]
        targets = [node for node in elements if isinstance(node, nodes.target)]
        self._anonymous = iter([target for target in targets if target.get("anonymous")])
        url, is_before_section = None, False
        for target in reversed(elements):
            if not isinstance(target, nodes.target):
                if isinstance(target, Call) and self._only_marks(normal_name(target["name"])):
                    url, target["opens_section"] = None, is_before_section
                elif not isinstance(target, nodes.Invisible):
                    url, is_before_section = None, isinstance(target, nodes.section)
                continue
            # Of several targets in a row, the last one says what they all lead to.
            url = target.get("refuri") or (None if target.children or "refname" in target else url)
            target["opens_section"] = is_before_section and not target.children
            address = url or (f"\0{target['refname']}" if "refname" in target else "")
            for name in (*target["names"], *target["dupnames"]) if address else ():
                # `PyPI <pypi_>`_ defines the very name that it refers to.
                if url or name != target["refname"]:
                    self._page.urls[name] = address
        for section in document.findall(nodes.section):
            self._page.sections.update(section["names"], section["dupnames"])
        for definition in document.findall(nodes.substitution_definition):
            for name in definition["names"]:
                self._page.substitutions[name.lower()] = partial(self._inline, definition)

    def _only_marks(self, directive: str) -> bool:
        kind = self._page.extensions.types.get(directive)
        return not kind.has_text if kind else directive in ("index", "currentmodule", "program")

    def _locate(self, node: nodes.Node) -> Place:
        source, line = node.source, node.line
        if line is None:
            return self._place
        return (
            self._context.place.down(line - 1)
            if source in (None, _SELF)
            else Place(str(source), line)
        )

    def _at(self, place: Place) -> Context:
        included = self._chains.get(place.file, self._context.included)
        return replace(self._context, place=place, level=self._level, included=included)

    def _directive(self, call: Call) -> Directive:
        lines: list[str] = call["lines"]
        head = next(
            (n for n, line in enumerate(lines) if n and (not line or is_option(line))), len(lines)
        )
        options, taken = take_options(lines[head:])
        start = head + taken
        start += next((n for n, line in enumerate(lines[start:]) if line), 0)
        argument, body = "\n".join(lines[:head]).strip(), "\n".join(lines[start:]).rstrip()
        name, context = normal_name(call["name"]), self._at(self._locate(call))
        # A section under a condition has the level that its style has in the page around it.
        if name in CONDITIONAL and (style := first_title_style(body)) in call["title_styles"]:
            context = replace(
                context, level=self._context.level + call["title_styles"].index(style)
            )
        return Directive(
            name, argument, options, body, start, context, call.get("opens_section", False)
        )

    def _blocks(self, children: Iterable[nodes.Node]) -> str:
        return blocks(map(self._block, children))

    def _block(self, node: nodes.Node) -> str:
        self._place = place = self._locate(node)
        match node:
            case nodes.paragraph():
                return self._context.reading.at(place) + writing.paragraph(self._inline(node))
            case Call():
                return directive_text(self._directive(node))
            case nodes.section(children=[title, *rest]):
                self._level += 1
                text = blocks(
                    [writing.heading(self._level, self._inline(title)), self._blocks(rest)]
                )
                self._level -= 1
                return text
            case nodes.target():
                return self._label(node)
            case nodes.literal_block():
                return fenced(node.astext(), self._page.language)
            case nodes.doctest_block():
                return fenced(node.astext(), "pycon")
            case nodes.bullet_list():
                return bullets(self._blocks(item.children) for item in node.children)
            case nodes.enumerated_list():
                numbered = enumerate(node.children, min(node.get("start", 1), 10**8))
                return writing.listed(
                    [writing.item(f"{n}.", self._blocks(i.children)) for n, i in numbered]
                )
            case nodes.definition_list() | nodes.option_list():
                return blocks(map(self._definition, node.children))
            case nodes.field_list():
                return self._fields(node)
            case nodes.block_quote():
                return writing.quoted(self._blocks(node.children))
            case nodes.attribution():
                return f"— {self._inline(node)}"
            case nodes.line_block():
                lines = (writing.paragraph(self._inline(line)) for line in node.findall(nodes.line))
                return "  \n".join(lines)
            case nodes.table():
                return self._table(node)
            case nodes.footnote() | nodes.citation():
                name = node["names"][0] if node["names"] else f"note-{next(self._notes)}"
                body = self._blocks(c for c in node.children if not isinstance(c, nodes.label))
                return f"[^{slugify(name)}]: {writing.indented(body, '    ')}"
            case nodes.transition():
                return "***"
            case nodes.system_message():
                return self._fault(node)
        return ""

    def _label(self, target: nodes.target) -> str:
        names = [
            name for name in target["names"] + target["dupnames"] if name not in self._page.urls
        ]
        add = self._context.reading.marks.add
        if names and target["opens_section"]:
            return "".join(add(Target("label", name)) for name in names)
        return "".join(label_anchor(name, add) for name in names)

    def _definition(self, item: nodes.Node) -> str:
        *terms, definition = (c for c in item.children if not isinstance(c, nodes.system_message))
        words = (
            code(t.astext()) if isinstance(t, nodes.option_group) else self._inline(t)
            for t in terms
        )
        term = writing.paragraph(" : ".join(words))
        return f"{term}\n{writing.item(':', self._blocks(definition.children))}"

    def _fields(self, node: nodes.field_list) -> str:
        pairs = [(field.children[0].astext(), field.children[1]) for field in node.children]
        self._page.is_orphan |= any(name == "orphan" for name, _ in pairs)
        shown = [(name, body) for name, body in pairs if name not in _PAGE_FIELDS]
        return fields_text(
            [(name, self._blocks(body.children), body.astext()) for name, body in shown]
        )

    def _table(self, table: nodes.table) -> str:
        """Write a table. A cell that spans rows is repeated, so that each row reads alone."""
        group = table.next_node(nodes.tgroup)
        parts = (
            [part for part in group.children if isinstance(part, nodes.thead | nodes.tbody)]
            if group
            else []
        )
        rows = [row for part in parts for row in part.children]
        grid: list[dict[int, str]] = [{} for _ in rows]
        for n, row in enumerate(rows):
            column = 0
            for entry in (cell for cell in row.children if isinstance(cell, nodes.entry)):
                while column in grid[n]:
                    column += 1
                text, width = self._blocks(entry.children), 1 + entry.get("morecols", 0)
                for cells in grid[n : n + 1 + entry.get("morerows", 0)]:
                    cells |= dict.fromkeys(range(column, column + width), "") | {column: text}
        lines = [[cells[column] for column in sorted(cells)] for cells in grid]
        return writing.table(lines, has_header=len(parts) > 1)

    def _fault(self, message: nodes.system_message) -> str:
        """Report what the parser could not read, and keep that text as it is written."""
        source = message.next_node(nodes.literal_block)
        if message["level"] < _ERROR or source is None:
            return ""
        line = message.get("line") or 1
        place = (
            self._context.place.down(line - 1)
            if message.get("source") in (None, _SELF)
            else Place(message["source"], line)
        )
        cause = message.children[0].astext().partition("\n")[0].rstrip(".")
        self._at(place).omit(f"shown as plain text: {cause}")
        return fenced(without_hidden_blocks(source.astext()))

    def _inline(self, node: nodes.Node) -> str:
        return "".join(map(self._span, node.children))

    def _span(self, node: nodes.Node) -> str:
        match node:
            case Unparsed():
                self._at(self._place).omit(f"shown as plain text: {_TOO_LONG}")
            case nodes.emphasis():
                return f"*{self._inline(node)}*"
            case nodes.strong():
                return f"**{self._inline(node)}**"
            case nodes.literal():
                return code(node.astext())
            case Role():
                context = self._at(self._place)
                if (text := role_text(node["name"], node["text"], context)) is None:
                    context.omit(f"unknown role: {node['name']}")
                return code(node["text"]) if text is None else text
            case Call():
                return directive_text(self._directive(node))
            case nodes.reference():
                return self._link(node)
            case nodes.footnote_reference() | nodes.citation_reference():
                return f"[^{slugify(node.get('refname') or f'note-{next(self._note_references)}')}]"
            case nodes.substitution_reference():
                return self._substitute(node["refname"].lower(), node.astext())
            case nodes.target(children=[_, *_]):
                return self._label(node) + self._inline(node)
        return escape(node.astext())

    def _link(self, node: nodes.reference) -> str:
        words = self._inline(node)
        target = next(self._anonymous, node) if node.get("anonymous") else node
        address = target.get("refuri") or f"\0{target.get('refname', '')}"
        for _ in range(5):  # A target may name another.
            address = self._page.urls.get(address[1:], address) if address[0] == "\0" else address
        if address[0] != "\0":
            return (
                f"<{address}>"
                if address == node.astext() and "://" in address
                else link(words, address)
            )
        if (name := address[1:]) in self._page.sections:
            return link(words, f"#{slugify(name)}")
        return label_link(words, name, self._context) if name else words

    def _substitute(self, name: str, written: str) -> str:
        # It is taken out while it is written, so that it cannot hold itself.
        if write := self._page.substitutions.pop(name, None):
            text = write()
            self._page.substitutions[name] = lambda: text
            if self._context.reading.reserve(len(text)):
                return text
        if name in ("project", "version", "release") and (value := self._page.setting(name, "")):
            return escape(value)
        self._at(self._place).omit(f"unknown substitution: |{written}|")
        return escape(f"|{written}|")
