import random

from fanlight.content.formats.markdown.blocks import Line, scan
from fanlight.content.formats.markdown.structure import character_offsets

LINES = [
    *("", " ", "text", "- item", "```", "> ```", "- ```js", "~~~", "!!! note", ":::tip", ":::"),
    *("<Tabs>", "</Tabs>", "text </Tabs> ", "{{< code >}}", "{{< /code >}}", "import A from 'a'"),
]


def one_by_one(pieces):
    for piece in pieces:
        if isinstance(piece, Line):
            offset = piece.offset
            for text in piece.text.split("\n"):
                yield Line(offset, text, piece.code)
                offset += len(text) + 1
        else:
            yield piece


def test_joined_lines_are_those_that_would_come_one_by_one():
    chance = random.Random(1)
    for _ in range(2000):
        indents = chance.choices(("", "", "", "  ", "    ", "\t"), k=12)
        text = "\n".join(indent + chance.choice(LINES) for indent in indents)
        assert [*one_by_one(scan(text, mdx=True, joined=True))] == [*scan(text, mdx=True)], text


def test_each_byte_leads_to_its_character():
    text = "aé日😀" * 128
    convert = character_offsets(text)
    expected = [n for n, character in enumerate(text) for _ in character.encode()]
    assert [*map(convert, range(len(expected) + 1))] == [*expected, len(text)]
