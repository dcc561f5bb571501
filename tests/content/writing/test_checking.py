"""A model's Markdown holds no HTML, no picture, and no link that it was not given."""

import re

import pyromark
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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
@given(st.lists(st.sampled_from([*PIECES, "](", "http:", "[a](", "[1]: "]), max_size=16))
def test_no_mix_of_markup_gets_through(pieces):
    html = pyromark.html(checked("".join(pieces)))
    tags = set(re.findall(r"<(?!/)([^>]*)>", re.sub(r' (?:class|title)="[^"]*"', "", html)))
    assert tags <= {"p", "code", "pre", "blockquote", "br /", 'a href="/lid"'}
