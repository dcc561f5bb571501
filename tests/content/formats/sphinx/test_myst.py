import pytest


@pytest.mark.parametrize(
    ("myst", "markdown"),
    [
        ("```{note}\nIt is *hot*.\n```", ":::note\nIt is *hot*.\n:::"),
        ("````{tip}\n```{code-block} c\nint a;\n```\n````", ":::tip\n```c\nint a;\n```\n:::"),
        (":::{dropdown} More\nText\n:::", ":::details More\nText\n:::"),
        ("```{eval-rst}\n**a** ``b``\n```", "**a** `b`"),
        ("Type `a_{b}` and {kbd}`Enter`.", "Type `a_{b}` and `Enter`."),
        ("- ```{literalinclude} a.py\n  :lines: 2\n  ```", "- ```py\n  two\n  ```"),
    ],
)
def test_directives_and_roles_become_markdown(load, myst, markdown):
    assert load({"page.md": myst, "a.py": "one\ntwo\n"}).pages[0].text.strip() == markdown


@pytest.mark.parametrize(
    "text", ["````md\n```{note}\nHot.\n```\n````", "```{r}\n1\n```", "A set {a}`b` of things."]
)
def test_what_only_looks_like_myst_stays_as_written(page_of, text):
    assert page_of(text).text == text


def test_labels_are_found_from_any_page_and_what_is_missing_is_reported(check, load):
    files = {
        "index.md": "[](#use) {ref}`use` {ref}`nowhere`\n\n```{toctree}\nuse\ngone\n```",
        "use.md": "(use)=\n# Using it\n\nSwitch it on.",
    }
    site, report = load(files), check(files)
    assert site.find("/").text.startswith("[Using it](use.md#using-it) " * 2)
    assert site.find("use").description == "Switch it on."
    broken = report.broken_links + report.broken_anchors
    assert [(link.line, link.target) for link in broken] == [(5, "gone"), (1, "#nowhere")]
