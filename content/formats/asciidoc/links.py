"""Write a page's cross-references, anchors and images."""

import html
import posixpath
import re

from ..markdown.headings import skeleton
from ..markdown.writing import escape, link
from ..marks import Reference, Target
from ..reading import Reading
from .attributes import Attributes
from .resources import IN_MODULE, Component, beside, page_label

_SUFFIXES = (".adoc", ".asciidoc")


class Links:
    """Knows where one page's references lead. An id is a label, named after its page."""

    def __init__(
        self, reading: Reading, attributes: Attributes, component: Component | None, files: set[str]
    ) -> None:
        """Take the `files` that the page is made of. A reference into one stays in the page."""
        self._included = {posixpath.splitext(file)[0] for file in files if not component}
        self._reading, self._attributes, self._component = reading, attributes, component
        self._here = reading.path if component else ""
        """Outside Antora, a bare id may be in another chapter's file."""
        self._own = list(dict.fromkeys((reading.path, self._here)))
        """The names by which references know this page."""
        if component and (found := IN_MODULE.search(reading.path)):
            self._own.append(f"{component.name}:{found['module']}:{found['name']}")

    def target(self, *ids: str, anchor: str = "", title: str = "") -> str:
        """Mark a spot that has these ids: the heading that follows, unless it has an anchor."""
        labels = (_label(page, name) for page in self._own for name in ids)
        return "".join(self._reading.marks.add(Target("label", n, anchor, title)) for n in labels)

    def anchor(self, name: str, title: str = "") -> str:
        return f'{self.target(name, anchor=name, title=title)}<a id="{html.escape(name)}"></a>'

    def reference(self, target: str, words: str) -> str:
        """Write `xref:target[words]`, or `<<target,words>>`. With no words, it takes a title."""
        page, mark, name = target.partition("#")
        words = words.replace("|", "&#124;")  # A table cannot escape what a link is given later.
        if not mark and "$" not in page and not page.endswith(_SUFFIXES):
            page, name = "", target
        elif name and posixpath.splitext(beside(self._reading.path, page))[0] in self._included:
            page = ""
        page += ".adoc" * bool(page and not posixpath.splitext(page)[1])
        path = self._locate(page, "page") if page else self._reading.path
        if path is None:
            other = Reference("label", (_label(page_label(page), name),), words)
            plain = posixpath.splitext(re.split("[:/$]", page)[-1])[0].replace("-", " ")
            return self._reading.marks.refer(other, words or escape(plain))
        address = (self._address(path) if page else "") + f"#{name}" * bool(name)
        # What nothing completes stays a link, which `fanlight check` reports if it is broken.
        fallback = link(words or escape(name or page), address)
        kind = (
            Reference("label", (_label(path if page else self._here, name),), words)
            if name
            else Reference("page", (path,), words)
        )
        return self._reading.marks.refer(kind, fallback)

    def address(self, target: str) -> str:
        """Return the address that `link:` means."""
        is_attachment = self._component and target.startswith("attachment$")
        path = self._locate(target.replace("$/", "$"), "attachment") if is_attachment else None
        return self._address(path) if path else target

    def image(self, target: str, alt: str) -> str:
        alt = escape(
            alt or re.sub("[-_]", " ", posixpath.splitext(re.split("[:/$]", target)[-1])[0])
        )
        alt = alt.replace("[", "(").replace("]", ")")
        if "://" in target or target.startswith(("/", "data:")):
            return "!" + link(alt, target)
        if not self._component:
            return "!" + link(
                alt, posixpath.join(self._attributes.values.get("imagesdir", ""), target)
            )
        path = self._locate(target, "image")
        return "!" + link(alt, self._address(path)) if path else alt

    def _locate(self, target: str, family: str) -> str | None:
        if self._component:
            return self._component.locate(target, self._reading.path, family)
        return beside(self._reading.path, target)

    def _address(self, path: str) -> str:
        return posixpath.relpath(path, posixpath.dirname(self._reading.path) or ".")


def _label(page: str, name: str) -> str:
    """Ids go by their letters, since a site chooses how those of headings are spelt."""
    return f"{page}#{skeleton(name)}".lower()
