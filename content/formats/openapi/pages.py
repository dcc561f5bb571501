"""Read an OpenAPI document as an overview, with one page below it for each operation."""

import re
from collections import Counter
from collections.abc import Iterator

from fanlight.capabilities.schemas import Schema

from ..markdown.front_keys import FrontMatter, listed_texts
from ..markdown.writing import blocks, bullets, code, escape, heading
from ..marks import Place, Reference, Target
from ..reading import Malformed, Markdown, NoPage, Part, Reading
from .description import Description, Operation
from .document import listed, mapping
from .fields import words
from .hidden import EVERYTHING
from .operation import OperationWriter, scheme_words

_VERSION = re.compile(rb"""(?:openapi|swagger)["']?\s{0,20}+:[\s\xc2\xa0]{0,20}+["']?[23]""")
_NOT_OPENAPI = "it is no OpenAPI document, which has an `openapi` or `swagger` version"
_WORD = re.compile(r"[A-Z]?[a-z]++\d*+|[A-Z]+(?![a-z])\d*+|[^\W_A-Za-z]++")
_SLUG_CHARS = 100


def read_openapi(data: bytes, reading: Reading) -> Markdown:
    # Most JSON is something else, and not worth decoding. UTF-16 has zeros between these letters.
    if not _VERSION.search(data.replace(b"\0", b"")):
        raise NoPage(_NOT_OPENAPI)
    description = Description(reading.path, reading.files.decode(reading.path, data))
    if description.fault:
        raise Malformed(description.fault)
    if not description.is_openapi:
        raise NoPage(_NOT_OPENAPI)
    description.complete(reading)
    for name, mark in description.hidden.marks.items():
        reading.withhold(Place(reading.path, 1), f"{words(name)} is marked `{mark}`")
    if EVERYTHING in description.hidden.marks:
        raise NoPage(f"it is marked `{description.hidden.marks[EVERYTHING]}`")
    wanted = set(reading.operations)
    operations = [each for each in description.operations if not wanted or each.name in wanted]
    pages = _Pages(description, operations, reading)
    return Markdown(pages.overview(), parts=pages.parts())


class _Pages:
    def __init__(
        self, description: Description, operations: list[Operation], reading: Reading
    ) -> None:
        self._description, self._reading, self._root = (
            description,
            reading,
            description.document.root,
        )
        self._writer = OperationWriter(description, reading)
        self._start = reading.at(Place(reading.path, 0))
        self._tags = {words(tag.get("name")): tag for tag in listed(self._root.get("tags"))}
        self._groups: dict[str, dict[str, Operation]] = {tag: {} for tag in ("", *self._tags)}
        """Each tag's operations, by the names of their pages."""
        taken = Counter(_slug(tag) for tag in set(map(_tag, operations)))
        for operation in operations:
            tag = _tag(operation)
            folder = _slug(tag)
            # GitHub's ids, among others, start with the tag.
            own = _slug(words(operation.fields.get("operationId")).removeprefix(f"{tag}/"))
            name = f"{folder}/{own or _slug(operation.name)}".lstrip("/")
            taken[name] += 1
            name += f"_{taken[name]}" * (taken[name] > 1)
            self._groups.setdefault(tag, {})[name] = operation

    def overview(self) -> str:
        return self._start + blocks(filter(None, self._overview())) + "\n"

    def parts(self) -> Iterator[Part]:
        for tag, operations in self._groups.items():
            for name, operation in operations.items():
                own = words(operation.fields.get("operationId"))
                # Descriptions link to an operation by the anchor that Redoc gives it.
                labels = (f"operation/{own}", f"tag/{tag}/operation/{own}") if own else ()
                marks = "".join(self._label(label) for label in labels)
                title = heading(1, escape(_title(operation)))
                text = f"{self._start}{marks}{title}\n\n{self._writer.write(operation)}\n"
                names = tuple(filter(None, [own, words(operation.name)]))
                yield Part(name, text, FrontMatter(aliases=names, keywords=names))
        self._description.report(self._reading)

    def _overview(self) -> Iterator[str]:
        writer, prose = self._writer, self._writer.fields.prose
        info = self._description.document.follow(self._root.get("info"))
        yield heading(1, escape(words(info.get("title"))) or "API")
        yield prose(info.get("summary"))
        yield prose(info.get("description"))
        if version := words(info.get("version")):
            yield f"Version: {code(version)}"
        if servers := writer.servers(self._root):
            yield heading(2, "Servers")
            yield bullets(_server(url, prose(s.get("description")), s) for url, s in servers)
        if schemes := writer.schemes():
            yield heading(2, "Authentication")
            yield bullets(self._scheme(*pair) for pair in schemes.items())
        # A tag with no operations is a chapter of prose, unless they have been withheld.
        is_whole = not (self._description.hidden.marks or self._reading.operations)
        for tag, operations in self._groups.items():
            about = self._tags.get(tag, {})
            if operations or about.get("x-traitTag") or (is_whole and about.get("description")):
                title = words(about.get("x-displayName")) or tag or "Operations"
                yield self._label(f"tag/{tag}") + heading(2, escape(title))
                yield prose(about.get("description"))
                yield bullets(self._entry(*pair) for pair in operations.items())

    def _scheme(self, name: str, scheme: Schema) -> str:
        details: dict[str, str] = {}
        for flow in (scheme, *map(mapping, mapping(scheme.get("flows")).values())):
            details |= {k: code(words(url)) for k, url in flow.items() if k.endswith("Url")}
            scopes = mapping(flow.get("scopes")).items()
            details |= {f"Scope {code(words(k))}": escape(words(about)) for k, about in scopes}
        about = self._writer.fields.prose(scheme.get("description"))
        head = f"{code(words(name))}: {scheme_words(scheme)}"
        return blocks(filter(None, [head, about, bullets(map(": ".join, details.items()))]))

    def _entry(self, name: str, operation: Operation) -> str:
        page = Reference("child", (f"{self._reading.path}/{name}",))
        entry = self._reading.marks.refer(page, escape(_title(operation)))
        return f"{entry}: {code(words(operation.name))}"

    def _label(self, name: str) -> str:
        return self._reading.marks.add(Target("label", name.lower().replace(" ", "-")))


def _server(url: str, about: str, server: Schema) -> str:
    variables = mapping(server.get("variables"))
    defaults = (
        f"{code(words(name))} is {code(words(mapping(value).get('default')))} by default."
        for name, value in variables.items()
    )
    return " ".join(filter(None, [code(url) + ":" * bool(about), about, *defaults]))


def _tag(operation: Operation) -> str:
    if operation.is_webhook:
        return "Webhooks"
    return next(map(words, listed_texts(operation.fields.get("tags"))), "")


def _title(operation: Operation) -> str:
    names = (operation.fields.get("summary"), operation.fields.get("operationId"), operation.name)
    return next(filter(None, map(words, names)))


def _slug(text: str) -> str:
    return "-".join(_WORD.findall(text)).lower()[:_SLUG_CHARS]
