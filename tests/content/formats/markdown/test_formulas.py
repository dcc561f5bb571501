import pytest

from fanlight.content.formats.markdown.headings import read_headings
from fanlight.content.formats.markdown.links import read_links
from fanlight.content.formats.markdown.structure import read_structure


def formulas(text):
    return [(f.tex, f.display) for f in read_structure(text, mdx=False).formulas]


@pytest.mark.parametrize(
    ("text", "tex", "display"),
    [
        ("So $a*b*c$.", "a*b*c", False),
        ("The $n$th, for $5 or $6.", "n", False),
        ("设$x$为正", "x", False),
        ("It is $a +\nb$ here.", "a +\nb", False),
        (r"It costs $\$5 + x$.", r"\$5 + x", False),
        ("GitHub's $`radius`$", "radius", False),
        (r"Take \(y_1\).", "y_1", False),
        (r"mdBook's \\( a\_1 \\)", "a_1", False),
        ("So:\n$$\nx\n=\ny\n$$\nand on.", "x\n=\ny", True),
        ("$$\na\n\n    + b\n$$", "a\n\n    + b", True),
        ("> $$\n> a\n> > b\n> $$", "a\n > b", True),
        ("- item\n\n  $$\n  - x\n  $$", "- x", True),
        ("!!! note\n\n    $$\n    x\n    $$", "x", True),
        ("$$ speed = distance / time $$", "speed = distance / time", True),
        ("\\[\na^2 \\\\[2pt] b\n\\]", "a^2 \\\\[2pt] b", True),
        ("\\begin{align*}\na &= b\n\\end{align*}", "\\begin{align*}\na &= b\n\\end{align*}", True),
    ],
)
def test_each_way_to_write_a_formula_is_found(text, tex, display):
    assert formulas(text) == [(tex, display)]


@pytest.mark.parametrize(
    "text",
    [
        "It is $5 or $6.",
        "From $5-$6, or US$5 to US$6, or 5$ to 6$.",
        "Pay $5 or 6$ now.",
        "Price ($) and tax ($).",
        "|$|$$|\n|-|-|\n|$5|$6|",
        "Set $HOME/$USER, ${a}/${b} and $(CC)$(FLAGS).",
        "Pass $FilePath$ to it.",
        "The id is $$, and in a subshell still $$.",
        r"Escaped \$x\$.",
        "`$x$` and $y `z$`",
        "```\n$$\nx\n$$\n```",
        '[a](/b/$c$) ![$d$](e.png) <a title="$f$">g</a> https://example.com/$h$/i',
        "<!-- $x$ -->",
        "Costs $5.\n\nOr a$.",
        r"The file\(s\) \(see my\_name\) \(a\) \[1\] \[the spec\].",
    ],
)
def test_prices_variables_and_escaped_brackets_stay_text(text):
    assert formulas(text) == []


def test_a_lone_letter_in_brackets_is_a_formula_beside_a_certain_one():
    assert formulas(r"\(a\) and \(b^2\)") == [("a", False), ("b^2", False)]


def test_a_formula_makes_no_heading_or_link_and_a_heading_keeps_its_source():
    text = "# On $a*b*c$\n\nSo:\n$$\nx\n=\ny[0](t)\n$$\n"
    structure = read_structure(text, mdx=False)
    assert [heading.text for heading in read_headings(text, structure)] == ["On $a*b*c$"]
    assert read_links(text, structure) == ()
