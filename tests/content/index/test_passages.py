import pytest

from fanlight.content.index.passages import CHUNK_CHARS, chunks


@pytest.mark.parametrize(
    "body",
    [
        "word " * 900,
        "字" * 4000,
        "- item\n" * 600,
        "A line. " * 500,
        "```\n" + "a\n\n" * 900 + "```",
    ],
)
def test_chunks_are_bounded_and_hold_every_character_once(page_of, body):
    page = page_of(f"Intro\n\n## One\n\n{body}\n\n## Two\n\nEnd")
    parts = [page.text[start:end] for start, end in chunks(page.document)]
    assert max(map(len, parts)) <= CHUNK_CHARS
    assert "".join("".join(parts).split()) == "".join(page.text.split())
    assert parts[-1] == "## Two\n\nEnd"
