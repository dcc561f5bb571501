import pytest


@pytest.mark.parametrize(
    "comment",
    [
        "<!-- UNPUB -->",
        "<!--\n# UNPUB\n\n```\n[a](UNPUB.md)\n-->",
        "{/* UNPUB */}",
        "{ /* UNPUB\n\nUNPUB */ }",
        "{/*\n```\nUNPUB\n*/}\n\n{% comment %}\n~~~\n{% endcomment %}\n\n<!-- UNPUB -->",
        "{\n  // UNPUB\n}",
        "%% UNPUB %%",
        "%%\nUNPUB\n\nUNPUB\n%%",
        "{# UNPUB #}",
        "{#UNPUB#}",
        "{% # UNPUB %}",
        "{%- comment -%}\n{% if a %}UNPUB\n{% endcomment %}",
        "{{/* UNPUB */}}",
        "{{< comment >}}UNPUB{{< /comment >}}",
        "{::comment}\nUNPUB\n{:/comment}",
        "[//]: # (UNPUB)",
        '[//]: # "UNPUB\nUNPUB"',
        "[comment]: <> (UNPUB (really))",
        "[UNPUB or so]: #",
        "<div hidden><div>UNPUB</div>UNPUB</div>",
        '<p style="color: red; display: none">UNPUB</p>',
    ],
)
def test_a_comment_is_in_neither_a_page_nor_a_download(load, comment):
    source = f"Before.\n\n{comment}\n\nAfter.\n"
    example = f"````\n{comment}\n````\n"
    files = {"s/a.md": source, "s/b.mdx": source, "s/example.md": example}
    site = load(files | {"s/SKILL.md": ""})
    assert [site.find(path).text for path in files] == [*["Before.\n\nAfter.\n"] * 2, example]
    assert site.file("/.well-known/agent-skills/s/a.md") == b"Before.\n\nAfter.\n"


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("# Title <!-- a -->\nOne <!-- b --> two%%c%%.", "# Title\nOne two."),
        ("One\n<!-- a -->\n---\n", "One\n\n---\n"),
        ("- a\n  <!-- b -->\n<!-- c -->\n- d", "- a\n- d"),
        ("<!-- a -->\n\n<!-- b --> <!-- c -->\nOne", "One"),
        ("!!! note\n\n    <!-- a -->\n    One", "!!! note\n\n    One"),
        ("import A from 'a'\n// b\n\n<pre>c<!-- d --></pre>", "import A from 'a'\n\n<pre>c</pre>"),
        ("One\n\n%%\nnever closed", "One\n\n"),
        ("One\n\n<!-- never closed\n\nTwo", "One\n\n"),
        ("```{note}\nOne <!-- a -->\n% b\n```\nTwo\n%c\n", ":::note\nOne\n:::\n\nTwo\n"),
        (":::{code-block} tex\n% a <!-- b -->\n:::", "```tex\n% a <!-- b -->\n```"),
        ("```{code-cell}\n:tags: [remove-cell]\na\n```\n\nOne", "One"),
        ('(a)=\n# One\n\n+++ {"tags": ["remove-cell"]}\n\nTwo\n', "# One\n\n"),
    ],
)
def test_the_text_closes_up_around_a_comment(page_of, written, shown):
    assert page_of(written).text == shown


@pytest.mark.parametrize(
    "text",
    [
        "Write `<!-- a -->` or \\<!-- b -->.",
        "It opens with <!-- and no more.\n\n```mermaid\nA --> B\n```",
        "From 60%% to 80%%. Run %%time or %%bash.",
        "# One {#one}\n\n## Two {/* #two */}\n\n## Three { #three }",
        '[Up][top]\n\n[top]: # "To the top"',
        "% of the votes",
        "{% raw %}{% comment %}a{% endcomment %} {# b #}{% endraw %}.",
        '<div class="not hidden at all">a</div> <div role="tabpanel" hidden>b</div>',
    ],
)
def test_what_only_looks_like_a_comment_stays(page_of, text):
    assert page_of(text).text == text


def test_a_problem_after_a_comment_is_reported_at_its_own_line(check):
    (link,) = check({"a.md": "<!--\n[a](a1.md)\n-->\n\n[b](b1.md)"}).broken_links
    assert (link.target, link.line) == ("b1.md", 5)


def test_a_skill_is_served_without_comments(load):
    skill = "---\nname: fire\ndescription: Fire pots\n---\nFire it."
    site = load({"fire/SKILL.md": f"{skill}<!-- UNPUB -->"})
    assert site.file("/.well-known/agent-skills/fire/SKILL.md").decode() == skill


def test_comments_are_left_out_of_what_restructuredtext_passes_through(load):
    files = {
        "a.rst": ".. raw:: html\n\n   <b>One</b><!-- UNPUB -->\n\n.. include:: b.txt\n"
        "   :parser: myst_parser.sphinx_\n\n.. toctree::\n\n   long\n   .. UNPUB",
        "b.txt": "Two\n\n% UNPUB\n\n<!-- UNPUB -->",
        "long.rst": f"{'a' * 10_001}\n\n..\n   UNPUB\n\n.. only:: staff\n\n   UNPUB\n\nThree",
    }
    text = "".join(page.text for page in load(files).pages)
    assert [word in text for word in ("One", "Two", "Three", "UNPUB")] == [True] * 3 + [False]


def test_a_built_page_keeps_only_the_hidden_elements_that_a_reader_can_open(page_of):
    source = """---\ntitle: Kiln\n---\n<main><!-- UNPUB --><p hidden>UNPUB</p>
        <div style="DISPLAY: none"><h1>UNPUB</h1></div><pre>One<i hidden>UNPUB</i></pre>
        <div role="tabpanel" hidden>Two</div>
        <button aria-controls="more"></button><div id="more" hidden>Three</div></main>"""
    page = page_of(source, "a.html")
    assert (page.title, page.text.split()) == ("Kiln", ["```", "One", "```", "Two", "Three"])
