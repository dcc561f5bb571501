import pytest

from fanlight.content.search.passages import PASSAGE_CHARS, passage_spans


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
def test_passages_are_bounded_and_hold_every_character_once(snapshot_of, body):
    (page,) = snapshot_of({"a.md": f"Intro\n\n## One\n\n{body}\n\n## Two\n\nEnd"}).pages
    parts = [page.text[start:end] for start, end in passage_spans(page.document)]
    assert max(map(len, parts)) <= PASSAGE_CHARS
    assert "".join("".join(parts).split()) == "".join(page.text.split())
    assert parts[-1] == "## Two\n\nEnd"
