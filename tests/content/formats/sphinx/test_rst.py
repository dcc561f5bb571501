import pytest

TITLE = "Kettle\n======\n\n"


@pytest.fixture
def body(page_of):
    return lambda text: page_of(TITLE + text, "page.rst").text.removeprefix("# Kettle\n\n").strip()


@pytest.mark.parametrize(
    ("rst", "markdown"),
    [
        ("*a* **b** ``c`d``", "*a* **b** `` c`d ``"),
        ("A <script> and 2 * 3", "A \\<script> and 2 \\* 3"),
        ("`Site <https://example.com/a>`_", "[Site](https://example.com/a)"),
        ("See site_.\n\n.. _site: https://example.com", "See [site](https://example.com)."),
        ("Run::\n\n    boil --now", "Run:\n\n```\nboil --now\n```"),
        (".. code-block:: c\n   :caption: a.c\n\n   int a;", '```c title="a.c"\nint a;\n```'),
        (">>> 1 + 1\n2", "```pycon\n>>> 1 + 1\n2\n```"),
        (":math:`a*b` by :math:`radius`", "$a*b$ by $`radius`$"),
        (".. code-block:: c\n   :emphasize-lines: 1\n\n   a;", '```c hl_lines="1"\na;\n```'),
        ("#. one\n#. two", "1. one\n2. two"),
        (".. warning:: It is\n   hot.", ":::warning\nIt is\nhot.\n:::"),
        (".. versionadded:: 2.1\n   The lid.", "*Added in version 2.1:* The lid."),
        ("==  ==\na   b\n==  ==\n1   2\n==  ==", "| a | b |\n| --- | --- |\n| 1 | 2 |"),
        (
            ".. list-table::\n   :header-rows: 1\n\n   * - a\n     - b\n   * - 1\n     - x|y",
            "| a | b |\n| --- | --- |\n| 1 | x\\|y |",
        ),
        (
            '.. csv-table::\n   :header: a, b\n\n   1, "2, 3"',
            "| a | b |\n| --- | --- |\n| 1 | 2, 3 |",
        ),
        (":param int n: How many.", "**Parameters**\n\n- `n` (`int`): How many."),
        ("|it| boils.\n\n.. |it| replace:: **The kettle**", "**The kettle** boils."),
        (":pep:`8`", "[PEP 8](https://peps.python.org/pep-0008/)"),
        ("Shown.\n\n.. a comment\n\n.. todo:: Hidden.", "Shown."),
    ],
)
def test_each_construct_becomes_its_markdown(body, rst, markdown):
    assert body(rst) == markdown


def test_references_become_links_with_their_targets_titles(load):
    site = load(
        {
            "index.rst": TITLE + ":doc:`use/lid`, :ref:`open`, :func:`kettle.boil`, :term:`Scale`",
            "use/lid.rst": "The lid\n=======\n\n.. _open:\n\nHow to open\n-----------\n\n"
            ".. py:function:: kettle.boil(litres)\n\n.. glossary::\n\n   Scale\n      Lime.",
        }
    )
    assert site.find("/").text.split("\n")[2].split(", ") == [
        "[The lid](use/lid.rst)",
        "[How to open](use/lid.rst#how-to-open)",
        "[`kettle.boil()`](use/lid.rst#kettle.boil)",
        "[Scale](use/lid.rst#term-scale)",
    ]


def test_an_included_file_shares_the_headings_and_gives_the_lines_asked_for(load):
    text = ".. include:: part.txt\n\n.. literalinclude:: a.py\n   :pyobject: boil"
    files = {"part.txt": "Care\n----\n\nRinse.", "a.py": "x = 1\n\ndef boil():\n    pass\ny = 2\n"}
    page = load({**files, "page.rst": TITLE + text}).pages[0]
    assert page.text == "# Kettle\n\n## Care\n\nRinse.\n\n```py\ndef boil():\n    pass\n```\n"


def test_what_is_broken_or_unknown_is_reported_by_line_and_its_text_is_kept(check, body):
    text = ":doc:`gone`\n\n.. include:: absent.rst\n\n.. shiny:: Title\n\n   Kept.\n\n:odd:`word`"
    report = check({"index.rst": TITLE + text})
    assert list(map(str, report.broken_links + report.omissions)) == [
        "index.rst:4: broken link: gone",
        "index.rst:6: broken include: absent.rst",
        "index.rst:8: unknown directive: shiny",
        "index.rst:12: unknown role: odd",
    ]
    assert body(text).endswith("**Title**\n\nKept.\n\n`word`")


@pytest.mark.parametrize(
    "directive",
    [
        ".. include:: {}",
        ".. literalinclude:: {}",
        ".. raw:: html\n   :file: {}",
        ".. csv-table::\n   :file: {}",
        ".. csv-table::\n   :url: file://{}",
    ],
)
def test_no_directive_reads_outside_the_folder(load, tmp_path, directive):
    (secret := tmp_path / "secret.txt").write_text("SECRET")
    text = "\n\n".join(map(directive.format, [secret, "../secret.txt", ".env"]))
    page = load({"page.rst": text, ".env": "SECRET"}).pages[0]
    assert (page.text.count("Not in these docs"), "SECRET" in page.text) == (3, False)


def test_conf_py_is_read_but_not_run(load, tmp_path):
    ran = tmp_path / "ran"
    conf = (
        f"open({str(ran)!r}, 'w')\nrelease = '2.0'\nexclude_patterns = ['old/*']\n"
        "extlinks = {'bug': ('https://example.com/%s', 'bug %s')}"
    )
    site = load({"conf.py": conf, "a.rst": "|release| mends :bug:`7`.", "old/b.rst": "Old"})
    assert [page.text for page in site.pages] == ["2.0 mends [bug 7](https://example.com/7).\n"]
    assert not ran.exists()


def test_a_markdown_page_keeps_its_route_beside_another_format(load):
    site = load({"a.md": "Markdown", "a/index.rst": "Other", "a.rst": "Other"})
    assert site.find("/a").source_path == "a.md"
    assert len(site.pages) == 3


def test_a_substitution_that_doubles_itself_stops_at_the_size_limit(load):
    steps = "\n".join(f".. |s{n + 1}| replace:: |s{n}| |s{n}|" for n in range(20))
    page = load({"a.rst": f"|s20|\n\n.. |s0| replace:: x\n{steps}"}, max_file_bytes=9000).pages[0]
    assert len(page.text) < 9000


def test_text_that_is_nested_too_deep_for_its_size_is_refused(check):
    steps = "".join(f"{' ' * n}a\n\n" for n in range(40))
    deep = steps + f"{' ' * 40}{'word ' * 1000}\n\n" * 200
    (problem,) = check({"deep.rst": deep, "shallow.rst": steps}).unreadable
    assert (problem.file, "limit of 30,000,000" in problem.message) == ("deep.rst", True)


def test_a_file_with_too_many_roles_is_refused(check):
    (problem,) = check({"a.rst": ":ref:`a`\n" * 50_001, "b.md": ""}).unreadable
    assert problem.message.endswith("the limit of 50,000 roles")


def test_references_to_a_long_title_cannot_multiply_a_page(page_of):
    title = f".. _a:\n\n{'word ' * 99}end\n{'=' * 500}\n\n"
    text = page_of(title + (":ref:`a`\n" * 10 + "\n") * 500, "a.rst").text
    assert 3_900_000 < len(text) < 4_200_000
    assert text.endswith("a\na\n")
