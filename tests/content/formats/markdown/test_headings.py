import pytest


@pytest.mark.parametrize(
    ("source", "text", "anchor"),
    [
        ("## Using `--no-sync` *well*", "Using --no-sync well", "using---no-sync-well"),
        ("## GET /items/{id}", "GET /items/{id}", "get-itemsid"),
        ("## Install {#setup}", "Install", "setup"),
        ("## Install { #setup .wide }", "Install", "setup"),
        ("## Install {/* #setup */}", "Install", "setup"),
        ("## 1. [Trio](https://trio.example) ##", "1. Trio", "1-trio"),
        ('## Search <Badge text="new" />', "Search", "search"),
        ("## List<T> & C#", "List<T> & C#", "listt--c"),
        ("Über 安装\n------", "Über 安装", "über-安装"),
    ],
)
def test_a_heading_gives_its_words_and_anchor(page_of, source, text, anchor):
    [heading] = page_of(f"Naïve 😀 intro\n\n{source}\n\nBody").outline
    assert (heading.level, heading.heading, heading.anchor) == (2, text, anchor)


def test_repeated_headings_are_numbered_around_explicit_ids(page_of):
    page = page_of("## Use\n## Use\n## Other {#use-1}\n## Use")
    assert [heading.anchor for heading in page.outline] == ["use", "use-2", "use-1", "use-3"]


def test_nothing_in_code_or_a_comment_is_a_heading(page_of):
    page = page_of(
        "```sh\n# fenced\n```\n\n    # indented\n\n<!--\n\n# hidden\n\n-->\n\n"
        "{{< code-toggle >}}\n# toml\n{{< /code-toggle >}}\n\n"
        '=== "Tab"\n\n    ````\n    ```\n    # nested\n    ````\n\n    ## In a tab\n'
    )
    assert [heading.heading for heading in page.outline] == ["In a tab"]


@pytest.mark.parametrize(
    ("name", "text", "title"),
    [
        ("a.md", "---\ntitle: Front\n---\n# Heading", "Front"),
        ("a.md", "# The `Heading`", "The Heading"),
        ("a.md", '<h1 align="center">\nHTML\n</h1>', "HTML"),
        ("event-hooks.md", "## Second level", "Event hooks"),
        ("a.md", "# See [[b#c]] and [[d|e]]", "See b › c and e"),
        pytest.param("a.md", "# " + "word " * 900, "word " * 99 + "word…", id="a long H1"),
        ("my note.md", "", "my note"),
        ("guides/index.md", "Text", "Guides"),
    ],
)
def test_the_title_is_front_matter_then_h1_then_the_file_name(page_of, name, text, title):
    assert page_of(text, name).title == title


def test_the_description_is_the_first_paragraph_of_the_page_itself(page_of):
    text = "import X from 'x';\n\n<Note>\n  Aside.\n</Note>\n\n![](a.png)\n\nA *fast*\n[tool](b)."
    assert page_of(text, "a.mdx").description == "A fast tool."
