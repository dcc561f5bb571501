"""Where the docs' files come from."""

from ..settings import DocsSettings
from .folder import Folder
from .source import Source


def open_source(settings: DocsSettings) -> Source:
    return Folder(settings)
