"""What is said of a figure that is shown as its source."""

from html import escape

from fanlight.content.formats.markdown.plain import one_line


def undrawn(noun: str, reason: str) -> str:
    words = f"({noun} shown as its source: {one_line(reason, 160).rstrip('.')})"
    return f'<small class="undrawn">{escape(words)}</small>'
