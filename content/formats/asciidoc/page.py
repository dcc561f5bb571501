"""Read an AsciiDoc file."""

import posixpath
from dataclasses import replace

from ..markdown.front_keys import FrontMatter, known_keys
from ..markdown.front_matter import split_front_matter
from ..markdown.writing import blocks, item
from ..marks import Place
from ..reading import Markdown, Reading
from .attributes import Attributes
from .blocks import Parser
from .lines import Preprocessor
from .links import Links
from .resources import component_of
from .writer import Writer


def read_adoc(source: str, reading: Reading) -> Markdown:
    front, start = split_front_matter(source)  # As Hugo and Jekyll have it.
    component, place = component_of(reading), Place(reading.path, source.count("\n", 0, start) + 1)
    name = posixpath.splitext(posixpath.basename(reading.path))[0]
    given = {"docname": name, "docdir": ".", **(component.attributes if component else {})}
    lines = Preprocessor(reading, Attributes(given, reading), component).run(source[start:], place)
    # The parser meets each attribute again, so that a block sees the values that precede it.
    attributes = Attributes(given, reading)
    links = Links(reading, attributes, component, {line.place.file for line in lines})
    writer = Writer(reading, attributes, links)
    text = Parser(lines, writer).convert()
    for missing in sorted(attributes.missing):
        reading.omit(place, "an attribute is not set, so its name is shown", missing)
    notes = (item(f"[^{key}]:", note) for key, note in writer.inline.footnotes.items())
    front = front if start else _front_matter(attributes.values)
    return Markdown(reading.at(place) + blocks([text, *notes]) + "\n", front, source[:start])


def published_adoc(source: str, reading: Reading) -> str:
    preprocessor = Preprocessor(reading, Attributes({}, reading), None, is_download=True)
    return "\n".join(line.text for line in preprocessor.run(source, Place(reading.path, 1)))


def _front_matter(values: dict[str, str]) -> FrontMatter:
    """Return what the header says of the page. Generators take `page-` attributes for their own."""
    keys = {name.removeprefix("page-"): v for name, v in values.items() if name.startswith("page-")}
    keys |= {name: values[name] for name in ("description", "keywords", "lang") if name in values}
    aliases = [alias.strip() for alias in keys.pop("aliases", "").split(",")]
    front = known_keys(keys | {"linktitle": values.get("navtitle", "")}, "")
    return replace(front, aliases=tuple(alias for alias in aliases if alias and ":" not in alias))
