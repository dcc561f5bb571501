"""A model's Markdown holds no HTML, no picture, and no link that it was not given."""

import re

import pyromark
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fanlight.content.formats.markdown.portable import PORTABLE_OPTIONS
from fanlight.content.writing.checking import check
from fanlight.content.writing.evidence import Evidence

GIVEN = "https://example.org/a_(b)"


def checked(text):
    evidence = Evidence()
    evidence.add([(1, "/lid", f"See ({GIVEN}), or [care](/care#seal)."), (2, "/pets", "")])
    return check(text, len(evidence.sources), evidence.addresses).text


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (f"[a]({GIVEN}) {GIVEN}. [b](/care#seal) [c](/lid)", None),
        ("`<b>` `x[7]` and\n\n```html\n<img src='http://localhost'> [9]\n```", None),
        ("é [a](https://other.example) [b](javascript:x()) [c](//other.example)", "é a b c"),
        ("Go to https://other.example/x, www.other.example or <ftp://o.example>!", "Go to ,  or !"),
        (f"{GIVEN}?secret=1 [1]", "[1]"),
        (f"![a]({GIVEN}) ![b](https://other.example/?q=1)", f"[a]({GIVEN}) b"),
        ("<script>x()</script> 1 < 2", "&lt;script>x()&lt;/script> 1 < 2"),
        ("So [2](https://other.example) [^1].\n\n> [1]: //other.example", "So [1] [2].\n\n>"),
        ("ht[9]tps://other.example [a][9](//other.example)\x1b[0m", "ht [a][0m"),
        (
            "Use items[0], sys.argv[2] or rows[2] to do it[2].",
            "Use items[0], sys.argv[2] or rows[2] to do it[1].",
        ),
        ("Term\n: def\n\n    ![a](https://other.example/x.png)", "Term\n: def\n\n a"),
        (f"{GIVEN}[2].", f"{GIVEN}[1]."),
    ],
)
def test_only_what_was_given_stays(written, shown):
    assert checked(written) == (shown or written)


PIECES = [
    *"[]()<>!`\\:\n ",
    "\n\n",
    "```",
    "[1]",
    "[9]",
    "[^2]",
    "//x.example",
    "img",
    "> ",
    "/lid",
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.lists(
        st.sampled_from([*PIECES, "](", "http:", "[a](", "[1]: ", "    ", "\n: "]), max_size=16
    )
)
def test_no_mix_of_markup_gets_through(pieces):
    text = checked("".join(pieces))
    html = pyromark.html(text) + pyromark.html(text, options=PORTABLE_OPTIONS)
    tags = set(re.findall(r"<(?!/)([^>]*)>", re.sub(r' (?:class|title)="[^"]*"', "", html)))
    assert tags <= {"p", "code", "pre", "blockquote", "br /", "dl", "dt", "dd", 'a href="/lid"'}
