import json
import re
from base64 import b64encode
from hashlib import sha256

import pytest

PICTURE = "iVBORw0KGgo" * 40
OWN_TAGS = "{remove_tag_config: {remove_input_tags: [x]}}"


def notebook(*cells):
    about = {"kernelspec": {"language": "python"}}
    return json.dumps({"cells": cells, "metadata": about, "nbformat": 4}, indent=1)


def text(source):
    return {"cell_type": "markdown", "source": source.splitlines(keepends=True)}


def code(source, *outputs, tags=()):
    return {**text(source), "cell_type": "code", "outputs": outputs, "metadata": {"tags": tags}}


def test_text_code_and_text_outputs_are_served_and_pictures_are_links(page_of):
    source = notebook(
        text(f"# Boiling\n\n![A plot](data:image/png;base64,{PICTURE})"),
        code("boil()", {"text": ["10%\r\x1b[32m100%\x1b[0m\n"]}, {"data": {"text/plain": ["3"]}}),
        code("plot()", {"data": {"image/png": PICTURE, "text/plain": "<Figure>"}}),
        code("1 / 0", {"ename": "ZeroDivisionError", "evalue": "by zero", "traceback": ["long"]}),
        code("hidden()", tags=["remove-cell"]),
    )
    assert page_of(source, "a.ipynb").text.split("\n\n") == [
        "# Boiling",
        "![A plot](a.ipynb/604007738b61efa3.png)",
        "```python\nboil()\n```",
        '```text title="Output"\n100%\n3\n```',
        "```python\nplot()\n```",
        "![Output](a.ipynb/604007738b61efa3.png)",
        "```python\n1 / 0\n```",
        '```text title="Output"\nZeroDivisionError: by zero\n```\n',
    ]


def test_the_pictures_that_a_page_shows_are_served_and_no_others(load):
    def png(data):
        return {"image/png": b64encode(data).decode()}

    attaching = text('![One](attachment:a%20b.png) <img src="attachment:c" alt="Two">')
    source = notebook(
        attaching | {"attachments": {"a b.png": png(b"one"), "c": png(b"two")}},
        code("draw()", {"data": {"image/svg+xml": ["<svg>", "</svg>"]}}),
        code("secret()", {"data": png(b"secret")}, tags=["remove-output"]),
    )
    site = load({"my plots.ipynb": source})
    shown = re.findall(r'<img src="([^"]+)" alt="(\w+)"', site.get("/my plots.html").text)
    replies = {words: site.get(address) for address, words in shown}
    assert {words: (r.headers["content-type"], r.content) for words, r in replies.items()} == {
        "One": ("image/png", b"one"),
        "Two": ("image/png", b"two"),
        "Output": ("image/svg+xml", b"<svg></svg>"),
    }
    assert site.file(f"/my plots.ipynb/{sha256(b64encode(b'secret')).hexdigest()[:16]}.png") is None


def test_a_long_output_is_cut_and_says_so(page_of):
    page = page_of(notebook(code("count()", {"text": "line\n" * 100})), "a.ipynb")
    assert page.text.count("line") == 30
    assert "(350 more characters)" in page.text


def test_a_fence_that_a_cell_leaves_open_ends_with_the_cell(page_of):
    page = page_of(notebook(text("```\nopen"), text("## Next")), "a.ipynb")
    assert [heading.heading for heading in page.outline] == ["Next"]


def test_a_broken_link_is_reported_at_its_line_in_the_file(check):
    source = notebook(code("a\nb"), text("One\n\n[Two](gone.ipynb)"))
    (link,) = check({"a.ipynb": source}).broken_links
    assert "gone.ipynb" in source.split("\n")[link.line - 1]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ('{"cells": [', "no valid notebook (Input data was truncated)"),
        ('{"cells": [{"source": 3}]}', "$.cells[0].source"),
        ('{"nbformat": 3, "worksheets": []}', "`jupyter nbconvert --to notebook` upgrades it"),
    ],
)
def test_a_damaged_notebook_is_skipped_with_its_cause(check, source, cause):
    (problem,) = check({"a.ipynb": source, "b.md": ""}).unreadable
    assert cause in problem.message


def printed(words, name="stdout"):
    return {"output_type": "stream", "name": name, "text": [words]}


@pytest.mark.parametrize(
    ("cell", "kept"),
    [
        (code("UNPUB", printed("UNPUB"), tags=["remove-cell"]), 0),
        (code("UNPUB", printed("KEPT"), tags=["remove_input"]), 1),
        (code("KEPT", printed("UNPUB"), tags=["Remove-Outputs"]), 1),
        (code("KEPT", printed("UNPUB", "stderr"), printed("KEPT"), tags=["remove-stderr"]), 2),
        (code("KEPT", printed("KEPT"), tags=["hide-input", "hide-output"]), 2),
        (code("#| label: a\n#| include: false\nUNPUB", printed("UNPUB")), 0),
        (code("#| echo: false # why\nUNPUB", printed("KEPT")), 1),
        (code("//| output: !expr later\nKEPT", printed("UNPUB")), 1),
        (code("#| echo: fenced\nKEPT\n#| include: false", printed("KEPT")), 2),
        (code("#|hide\nUNPUB", printed("UNPUB")), 0),
        (code("UNPUB", printed("KEPT")) | {"metadata": {"echo": False}}, 1),
        (
            code("KEPT", printed("UNPUB"))
            | {"metadata": {"mystnb": {"remove_code_outputs": True}}},
            1,
        ),
        (text("UNPUB") | {"metadata": {"nbsphinx": "hidden"}}, 0),
        (text("KEPT <!-- UNPUB -->\n\n::: {.content-hidden}\nUNPUB\n:::"), 1),
    ],
)
def test_what_is_removed_is_in_neither_the_page_nor_the_download(load, cell, kept):
    source = notebook(text("# Boiling"), cell)
    site = load({"a.ipynb": source, "b.md": "[a](a.ipynb)"})
    served = site.file("/a.ipynb").decode()
    for form in (site.pages[0].text, served):
        assert (form.count("UNPUB"), form.count("KEPT")) == (0, kept)
    assert json.loads(served)["metadata"] == json.loads(source)["metadata"]
    assert (served == source) == ("UNPUB" not in source)


@pytest.mark.parametrize(
    ("front", "files"),
    [
        ("---\nexecute:\n  echo: false\n---", {}),
        ("", {"_quarto.yml": "execute: {echo: false}"}),
        ("", {"mkdocs.yml": f"plugins: [mkdocs-jupyter: {OWN_TAGS}]"}),
    ],
)
def test_a_notebook_or_its_site_can_remove_inputs(load, front, files):
    cells = text(front), code("UNPUB", printed("One"), tags=["x"]), code("#| echo: true\nTwo")
    site = load({"a.ipynb": notebook(*cells), "b.md": "[a](a.ipynb)", **files})
    for form in (site.find("a").text, site.file("/a.ipynb").decode()):
        assert [word in form for word in ("UNPUB", "One", "Two")] == [False, True, True]


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        (lambda: notebook(*[text("word " * 100_000)] * 3), "`max_file_bytes`"),
        (lambda: '{"cells": [' + "{}," * 2_000_000 + "{}]}", "2,000,000 strings and objects"),
    ],
    ids=["text", "density"],
)
def test_a_notebook_past_a_limit_is_refused(check, source, limit):
    (problem,) = check({"a.ipynb": source(), "b.md": ""}, max_file_bytes=1_000_000).unreadable
    assert problem.message.endswith(limit)


def result(**forms):
    return {"data": {f"text/{name}": text for name, text in forms.items()}}


def test_html_is_served_where_the_plain_text_is_only_a_stand_in(page_of):
    table = "<style>a {}</style><table><tr><th>Pot<tr><td>6<!-- UNPUB --></table>"
    outputs = (
        result(plain="<pandas.io.formats.style.Styler at 0x7f01>", html=table),
        result(plain="<IPython.core.display.HTML object>", html=["<p>40 ", "&lt;b>rows"]),
        result(html="<script>draw()</script><p hidden>UNPUB"),
        result(plain="  Pot\n0   6", html=table),
        result(plain="<IPython.core.display.Math object>", latex="$x^2$"),
    )
    assert page_of(notebook(code("", *outputs)), "a.ipynb").text.split("\n\n") == [
        "| Pot |\n| --- |\n| 6 |",
        "40 \\<b>rows",
        '```text title="Output"\n  Pot\n0   6\n$x^2$\n```\n',
    ]


def test_long_html_is_cut_and_leaves_no_code_open(page_of):
    source = notebook(code("", result(html="<pre>" + "line\n" * 100)), text("## Next"))
    assert page_of(source, "a.ipynb").text.endswith("```\n\n… (359 more characters)\n\n## Next\n")


@pytest.mark.parametrize(
    ("writes", "shown"),
    [
        (["see \x1b]8;id=1;file:///a.py\x1b\\a.py\x1b]8;;\x1b\\ now"], "see a.py now"),
        (["\x1b]0;title\x07\x1b(B\x1b[38:5:1m\x1b[?25lred\r\n"], "red"),
        (["1/3 [=>..]" + "\b" * 10 + "3/3 [====]"], "3/3 [====]"),
        (["10%", "\r50%", "\r100%\n", "done"], "100%\ndone"),
        (["a 1\nb 1\n\x1b[2A\x1b[2Ka 2\n\x1b[2Kb 2\n"], "a 2\nb 2"),
        (["wait\x1b[2K\x1b[1Gdone\x1b[K"], "done"),
    ],
)
def test_a_stream_is_served_as_it_stayed_on_the_screen(page_of, writes, shown):
    source = notebook(code("", *({"name": "stdout", "text": text} for text in writes)))
    assert page_of(source, "a.ipynb").text == f'```text title="Output"\n{shown}\n```\n'
