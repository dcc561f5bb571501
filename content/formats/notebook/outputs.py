"""Write the outputs of a notebook's cell as Markdown, each cut to its start."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Literal, TypeAlias

import msgspec

from ...problems import NEEDS_EXTRA
from ..markdown.blocks import open_fence
from ..markdown.writing import fenced
from ..pictures import picture_in
from ..reading import Malformed
from .terminal import screen_text

Lines: TypeAlias = str | list[str]
_Form: TypeAlias = Literal["text", "html", "picture"]

_MOST_LINES, _MOST_CHARS = 30, 2000
BASE64 = re.compile(
    r"(?<=;base64,)[\w+/=]++|(?<![\w+/])(?:[A-Za-z0-9+/]{60,}+(?:\\?n|\n)?){3,}+=*|(?<![\w+/])[A-Za-z0-9+/]{200,}+=*"
)
_PICTURES = ("image/", "video/", "audio/", "application/")
_STAND_IN = re.compile(r"<(?:IPython\..*|[\w.]++ (?:object )?at 0x\w++)>|")


class Output(msgspec.Struct):
    name: str = ""
    text: Lines = ""
    data: dict[str, msgspec.Raw] = {}
    ename: str = ""
    evalue: str = ""

    @property
    def part(self) -> str:
        return self.name if self.name in ("stdout", "stderr") else "results"


def output_blocks(
    outputs: Iterable[Output], notebook: str, omit: Callable[[str], None]
) -> Iterator[str]:
    """Yield a code block for each run of plain text, and the Markdown of pictures and HTML."""
    for form, run in groupby(_contents(outputs, notebook), key=lambda content: content[0]):
        texts = [text for _, text in run if text]
        if form == "picture":
            yield from texts
            continue
        if form == "text":
            if (shown := "\n".join(texts)).strip():
                yield fenced("\n".join(_shortened(shown)).rstrip(), "text", "Output")
            continue
        try:
            from ..html import fragment_markdown

            start, note = _shortened("\n\n".join(map(fragment_markdown, texts)).strip())
            yield from (f"{start}\n{open_fence(start)}".rstrip(), note)
        except ImportError:
            omit(f"an output in HTML {NEEDS_EXTRA}")
        except Malformed as error:
            omit(f"an output in HTML is left out: {error}")


def joined(lines: Lines) -> str:
    return lines if isinstance(lines, str) else "".join(lines)


def _contents(outputs: Iterable[Output], notebook: str) -> Iterator[tuple[_Form, str]]:
    """Yield the form of each output, and its text."""
    for stream, run in groupby(outputs, key=lambda output: output.name):
        if stream:  # One line of a progress bar may be saved as many outputs.
            yield "text", screen_text("".join(joined(output.text) for output in run)).rstrip("\n")
        else:
            yield from (_content(output, notebook) for output in run)


def _content(output: Output, notebook: str) -> tuple[_Form, str]:
    def form(name: str) -> str:
        data = output.data.get(f"text/{name}")
        return joined(msgspec.json.decode(data, type=Lines)) if data else ""

    if picture := picture_in(output.data):
        return "picture", picture.markdown(notebook, "Output")
    text = f"{output.ename}: {output.evalue}" if output.ename else joined(output.text)
    # Beside a video or a widget, the text is only a stand-in such as `IntSlider(value=0)`.
    # Colab puts data of its own beside each table.
    if any(kind.startswith(_PICTURES) and "colaboratory" not in kind for kind in output.data):
        return "text", ""
    text = screen_text(text or form("markdown") or form("plain")).rstrip("\n")
    if not _STAND_IN.fullmatch(text):
        return "text", text
    if markup := form("html"):
        return "html", markup
    return "text", screen_text(form("latex")) or ("" if text.startswith("<IPython.") else text)


def _shortened(output: str) -> tuple[str, str]:
    """Return the start of an output, and a note if there is more."""
    output = BASE64.sub("…", output)
    start = "\n".join(output[:_MOST_CHARS].split("\n")[:_MOST_LINES])
    return start, "" if start == output else f"… ({len(output) - len(start):,} more characters)"
