"""Formulas and diagrams."""

import re
from base64 import b64decode

import pytest
from playwright.sync_api import expect

from fanlight.discovery.site.figures import diagrams, drawing
from fanlight.discovery.site.markup import to_html
from fanlight.gateway import Gateway, Settings
from support.browser import PHONE, assert_accessible, visiting
from support.paths import write_files

CHAIN = "flowchart LR\n" + " --> ".join(f"Station{n}" for n in range(8))
PAGE = rf"""# Beams

Power is $a*b*c$ or \(y_1\), for $5 or $6.

$$
x
=
y
$$

## Range

\begin{{align}} r &= {"a + " * 40} b \label{{range}} \\ s &= 1 \end{{align}}

See $\eqref{{range}}$, not $\nope$.

```mermaid
{CHAIN}
```

```mermaid
flowchart LR
  A[[[
```
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory, client_of):
    docs = write_files(tmp_path_factory.mktemp("figures"), {"index.md": PAGE})
    with client_of(Gateway(content=docs, settings=Settings(no_watch=True))) as client:
        yield client


def base_of(site):
    return str(site.base_url).rstrip("/")


def formula(tex):
    return to_html(f"```math\n{tex}\n```")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_phone_shows_formulas_and_diagrams_at_a_readable_size(browser, site, scheme):
    with visiting(browser, base_of(site), "/", viewport=PHONE, color_scheme=scheme) as page:
        assert page.locator("math").all_text_contents()[:3] == ["a∗b∗c", "y1", "x=y"]
        expect(page.locator("msub")).to_have_text("y1")
        expect(page.locator("article p").first).to_contain_text("for $5 or $6.")
        assert page.locator("article :is(h1, h2)").all_inner_texts() == ["Beams", "Range"]
        expect(page.locator("#equation-range")).to_have_text("(1)")
        expect(page.locator(".formula a")).to_have_attribute("href", "#equation-range")
        expect(page.locator("mtd").nth(1)).to_have_css("padding-right", "0px")

        picture = page.get_by_role("img", name="Flowchart diagram")
        picture.scroll_into_view_if_needed()
        expect(picture).to_have_js_property("naturalWidth", int(picture.get_attribute("width")))
        assert picture.evaluate("img => img.width / img.naturalWidth") > 0.6
        assert (picture.evaluate("img => getComputedStyle(img).filter") == "none") == (
            scheme == "light"
        )
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

        labels = page.locator(".undrawn").all_inner_texts()
        assert labels[0] == '(Formula shown as its source: Unknown command "\\nope")'
        assert labels[1].startswith("(Diagram shown as its source: Diagram parse error")
        expect(page.get_by_text("A[[[")).to_be_visible()
        assert_accessible(page)


def test_agents_get_the_source(site):
    assert PAGE.partition("\n\n")[2] in site.get("/index.md").text


def test_a_diagram_holds_its_words_and_its_own_description():
    html = to_html("```mermaid\n---\ntitle: T\n---\ngraph TD\naccTitle: Oil <b>\nA[Wick]\n```")
    assert "Wick" in b64decode(re.search('base64,([^"]+)', html)[1]).decode()
    assert 'alt="Oil ' in html


@pytest.mark.parametrize(
    ("tex", "rows"),
    [
        (r"a \\ b", 2),
        (r"a &= b \\ &= c", 2),
        (r"\begin{split} a &= b \\ &= c \\ &= d \end{split}", 3),
        (r"\begin{eqnarray*} a & = & b \end{eqnarray*}", 1),
    ],
)
def test_lines_stay_lines(tex, rows):
    assert formula(tex).count("<mtr>") == rows


def test_a_macro_holds_for_the_rest_of_its_page():
    html = to_html("```math\n\\newcommand{\\R}[1]{#1+q}\n```\n```math\n\\R{z}\n```")
    assert "<mi>z</mi><mo>+</mo><mi>q</mi>" in html


def test_text_in_a_formula_stays_text():
    assert "<mtext>&lt;script&gt;</mtext>" in formula(r"\text{<script>}")
    assert "<code>\\nope &lt;b&gt; and some more of it</code>" in formula(
        r"\nope <b> and some more of it"
    )


def test_a_formula_that_crashes_the_library_spares_the_server_and_the_diagrams():
    tex = r"\def\a{" + r"\hat" * 1000 + r"\a}\a"
    html = to_html(f"```math\n{tex}\n```\n```mermaid\ngraph TD; Spared\n```")
    assert "(Formula shown as its source: it needs too much time or memory)" in html
    assert 'class="diagram"' in html


def test_figures_past_the_time_for_a_page_are_shown_as_source(monkeypatch):
    monkeypatch.setattr(drawing, "PAGE_SECONDS", 0)
    assert "the page took too long" in to_html("```mermaid\ngraph TD; Late\n```")


def test_a_huge_diagram_and_a_missing_extra_are_named(monkeypatch):
    assert "it has over 50,000 characters" in to_html(f"```mermaid\n{'A-->B;' * 9000}\n```")
    monkeypatch.setattr(diagrams, "find_spec", lambda name: None)
    assert "lacks the `diagrams` extra" in to_html("```mermaid\ngraph TD; A\n```")
