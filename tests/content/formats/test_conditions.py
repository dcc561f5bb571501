import re

import pytest

CONF = """
import os
extensions = ["myst_parser", "sphinx.ext.ifconfig"]
level = "beta"
edition = "staff"
if os.environ.get("PUBLIC"):
    edition = "public"
    tags.add("perhaps")
tags.add("cloud")
def setup(app):
    app.add_config_value("level", "", "env")
    app.add_config_value("limits", {"pots": 3}, "env")
"""
JEKYLL = {"_config.yml": "theme: minima\nbeta: false\nplan: pro\nareas: [eu, us]"}
MACROS = {
    "mkdocs.yml": "docs_dir: .\nplugins: [macros]\n"
    "extra:\n  beta: false\n  pots: 3\n  staff: !ENV STAFF"
}


def words(site):
    """The words in capitals of all pages, which mark what is served."""
    return " ".join(re.findall(r"\b[A-Z]{3,}\b", " ".join(page.text for page in site.pages)))


@pytest.mark.parametrize(
    ("name", "condition", "is_served"),
    [
        ("only", "html", True),
        ("only", "builder_html and not (latex or internal)", True),
        ("only", "cloud", True),
        ("only", "internal", False),
        ("only", "html and internal", False),
        ("only", "not format_html", False),
        ("only", "perhaps", False),
        ("only", "not perhaps", False),
        ("only", "html or", False),
        ("ifconfig", "level in ('alpha', 'beta') and builder == 'html'", True),
        ("ifconfig", "limits['pots'] > 2 and level.startswith('b')", True),
        ("ifconfig", "language == 'en'", True),
        ("ifconfig", "level != 'beta'", False),
        ("ifconfig", "edition == 'staff'", False),
        ("ifconfig", "not unknown", False),
        ("ifconfig", "__import__('os').getpid()", False),
    ],
)
def test_sphinx_conditions_are_decided_as_an_html_build_does(load, name, condition, is_served):
    rst = f".. {name}:: {condition}\n\n   TEXT\n"
    files = {
        "conf.py": CONF,
        "a.rst": rst,
        "b.md": f"```{{{name}}} {condition}\nTEXT\n```",
        "c.md": f"::::{{note}}\n::: {{{name}}} {condition}\nTEXT\n:::\n::::",
        "d.md": f"```{{eval-rst}}\n{rst}```",
        "e.rst": ".. include:: part.txt",
        "part.txt": rst,
        "f.rst": ".. autofunction:: kiln.fire",
        "kiln.py": f'def fire():\n    """Fire it.\n\n{rst}"""',
    }
    assert words(load(files)).split() == ["TEXT"] * 6 * is_served


def test_headings_labels_and_contents_follow_their_condition(load):
    index = (
        "Kiln\n====\n\nUse\n---\n\n:ref:`shown` :ref:`gone`\n\n"
        ".. only:: html\n\n   .. _shown:\n\n   Care\n   ----\n\n"
        ".. only:: staff\n\n   .. _gone:\n\n   UNPUB\n   -----\n\n   .. toctree::\n\n      other\n"
    )
    site = load({"conf.py": CONF, "index.rst": index, "other.rst": "Other\n====="})
    page = site.find("/")
    assert [(h.level, h.heading) for h in page.outline] == [(1, "Kiln"), (2, "Use"), (2, "Care")]
    assert "[Care](#care) [gone](#gone)" in page.text
    assert not site.links("/")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("{% if visitor.claims.staff %}\nONE\n{% else %}\nTWO\n{% endif %}\nEND", "END"),
        ("A {% if visitor.claims.staff %}ONE{% endif %} END", "END"),
        ("{% tabs %}\n{% if a %}\n{% if b %}\nONE\n{% endif %}\nTWO\n{% endif %}\nEND", "END"),
        ("{% if user %}\nONE\n{% endif %}", "ONE"),
        ("END\n\n{% if visitor.claims.staff %}\nONE", "END"),
        ("Between {% if a %} and {% endif %} goes ONE, in {% if a %} TWO {% endif %}.", "ONE TWO"),
        ("```\n{% if visitor.claims.staff %}\nONE\n{% endif %}\n```", "ONE"),
        ('::: {.content-visible when-format="html"}\nONE\n:::\n\nEND', "ONE END"),
        (':::: {.content-hidden unless-format="pdf"}\n::: a\nONE\n:::\nTWO\n::::\nEND', "END"),
        ('::: {.content-hidden when-profile="public"}\nONE\n:::\nEND', "END"),
        ('[ONE]{.content-visible when-format="pdf"} END', "END"),
        ("```{.python .content-hidden}\nONE\n```\nEND", "END"),
        ("{user.isStaff && (\n  <Note a={{b: 1}}>ONE</Note>\n)}\n\nEND", "END"),
    ],
)
def test_a_condition_that_needs_no_generator_is_honoured_in_any_folder(load, text, shown):
    assert words(load({"a.mdx": text})) == shown


@pytest.mark.parametrize(
    ("site", "text", "shown"),
    [
        (JEKYLL, "{% if site.beta %}ONE{% elsif page.title %}TWO{% else %}SIX{% endif %}", "TWO"),
        (JEKYLL, "{% unless site.beta %}ONE{% endunless %}", "ONE"),
        (JEKYLL, "{% if site.areas contains 'eu' and site.plan != 'a' %}ONE{% endif %}", "ONE"),
        (JEKYLL, "{% case site.plan %}{% when 'a' %}ONE{% when 'pro' %}TWO{% endcase %}", "TWO"),
        (JEKYLL, "{% if jekyll.environment == 'development' %}ONE{% endif %} END", "END"),
        (JEKYLL, "{% if site.data.x %}ONE{% else %}TWO{% endif %} END", "END"),
        (JEKYLL, "{% if true %}{% for a in b %}ONE{% else %}TWO{% endfor %}END{% endif %}", "END"),
        (JEKYLL, "<!-- {% if site.beta %} -->ONE<!-- {% endif %} --> END", "END"),
        (JEKYLL, "```\n{% comment %}ONE{% endcomment %}END\n```", "END"),
        (JEKYLL, "```\n{% raw %}{% if site.beta %}ONE{% endif %}{% endraw %}\n```", "ONE"),
        (MACROS, "{%- if pots > 2 and not config.extra.beta -%}ONE{%- endif %}", "ONE"),
        (MACROS, "{% if staff %}ONE{% else %}TWO{% endif %} END", "END"),
        (MACROS, "{% set pots = 0 %}{% if pots %}ONE{% endif %} END", "END"),
        (MACROS, '```\n--8<-- "example.txt"\n```', "ONE"),
        ({"mkdocs.yml": "docs_dir: ."}, "{% if beta %}\nONE\n{% endif %}", "ONE"),
        ({"SUMMARY.md": "* [A](a.md)"}, "{% if beta %}\nONE\n{% endif %}\nEND", "END"),
        ({".gitbook.yaml": "root: ./"}, "A {% if beta %}ONE{% endif %} END", "END"),
    ],
)
def test_a_template_condition_is_decided_from_the_sites_settings(load, site, text, shown):
    files = {"a.md": f"---\ntitle: A\n---\n{text}", "example.txt": "{% if beta %}ONE{% endif %}"}
    assert words(load(site | files)) == shown


CONDITIONS = {
    "conf.py": CONF,
    "a.rst": ".. only:: staff\n\n   ONE\n\n.. ifconfig:: edition\n\n   TWO\n\n.. NOTES",
    "b.md": "<!-- NOTES -->\n\n{% if visitor.claims.staff %}\nSIX\n{% endif %}",
}


def test_check_names_each_condition_that_withholds_text(check):
    assert [str(problem) for problem in check(CONDITIONS).withheld if problem.line] == [
        "a.rst:1: text under `only:: staff`, which does not hold",
        "a.rst:5: text under `ifconfig:: edition`, which cannot be evaluated",
        "b.md:3: text under `{% if visitor.claims.staff %}`, which cannot be evaluated",
    ]


def test_a_preview_has_conditional_text_and_no_comments(load):
    assert words(load(CONDITIONS, drafts=True)) == "ONE TWO SIX"


def test_a_table_of_contents_does_not_name_a_withheld_page(load):
    files = {
        "conf.py": "exclude_patterns = ['plans.rst']",
        "index.rst": ".. toctree::\n\n   UNPUB <plans>\n   use",
        **dict.fromkeys(("plans.rst", "use.rst"), "Use\n==="),
    }
    assert load(files).find("/").text.strip() == "- [Use](use.rst)"
