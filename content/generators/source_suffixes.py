"""Read Sphinx's `source_suffix`."""

from ..formats import SPHINX_SUFFIXES
from ..formats.markdown.front_keys import listed_texts

_FORMATS = {"None": "rst", "restructuredtext": "rst", "markdown": "md", "myst": "md"}


def source_suffixes(setting: object) -> dict[str, str]:
    """Return the format of each further suffix, from a text, a list or a table."""
    parsers = setting if isinstance(setting, dict) else dict.fromkeys(listed_texts(setting))
    return {
        suffix: _FORMATS[str(parser)]
        for suffix, parser in parsers.items()
        if suffix in SPHINX_SUFFIXES and str(parser) in _FORMATS
    }
