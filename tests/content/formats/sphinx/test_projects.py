"""What a Sphinx project's settings and extensions change."""

import pytest

from fanlight.content.check import check_docs

GUIDE = "Guide\n=====\n\nPart two: oil\n-------------\n\nText."
EXTENSION = """
class Shell(CodeBlock): ...

def parse(env, signature, node):
    env.ref_context["std:program"] = signature

def setup(app):
    app.add_crossref_type(directivename="templatetag", rolename="ttag")
    app.add_crossref_type("templatefilter", "tfilter")
    app.add_object_type("kiln-admin", "admin", parse_node=parse)
    app.add_directive("admin-option", Cmdoption)
    app.add_directive("session", Shell)
"""
REFERENCE = """Reference
=========

.. _times:
.. templatetag:: time

The tag
-------

.. templatefilter:: time

The filter.

.. kiln-admin:: fire [pot]

.. admin-option:: --slow

.. kiln-admin:: cool

.. admin-option:: --slow

.. session:: sh

   kiln fire
"""


def test_a_projects_own_kinds_of_object_are_targets_for_its_roles(load, check):
    roles = ":ttag:`time` :tfilter:`time` :admin:`fire` :option:`cool --slow` :ref:`times`"
    files = {
        "conf.py": "extensions = []\nextensions.append('kilndocs')",
        "_ext/kilndocs.py": EXTENSION,
        "index.rst": f"{roles} :mod:`time`",
        "ref.rst": REFERENCE,
    }
    site = load(files)
    assert site.find("/").text.strip() == (
        "[`time`](ref.rst#the-tag) [`time`](ref.rst#templatefilter-time) "
        "[`fire`](ref.rst#kiln-admin-fire) [`cool --slow`](ref.rst#cool-slow) "
        "[The tag](ref.rst#the-tag) `time`"
    )
    assert site.find("ref").text.endswith("```sh\nkiln fire\n```\n")
    report = check(files)
    assert (report.faulty, report.omissions) == (False, [])


@pytest.mark.parametrize(
    ("setting", "label", "is_found"),
    [
        ("", "Part two: oil", True),
        ("autosectionlabel_prefix_document = True", "Use/guide:part two: oil", True),
        ("autosectionlabel_prefix_document = True", "Guide", False),
        ("autosectionlabel_prefix_document = True", "index:Part two: oil", False),
    ],
)
def test_autosectionlabel_names_each_section(load, check, setting, label, is_found):
    conf = f"extensions = ['sphinx.ext.autosectionlabel']\n{setting}"
    files = {"conf.py": conf, "index.rst": f":ref:`{label}`", "Use/guide.rst": GUIDE}
    link = "[Part two: oil](Use/guide.rst#part-two-oil)\n"
    assert (load(files).find("/").text == link) is is_found
    assert check(files).faulty is not is_found


def test_with_other_projects_an_unknown_label_is_words_but_a_page_is_still_broken(load, check):
    text = ":ref:`package <tut-packages>` :term:`iterable` :class:`py:int` :doc:`it <py:a>`"
    files = {"conf.py": "intersphinx_mapping = {'py': ('https://example.com', None)}"}
    assert load(files | {"a.rst": text}).pages[0].text == "package iterable `int` it\n"
    report = check(files | {"a.rst": f"{text} :doc:`gone`"})
    assert [link.target for link in report.broken_links + report.broken_anchors] == ["gone"]


@pytest.mark.parametrize(
    ("entries", "titles"),
    [
        (["", "z", "*"], "ZAB"),
        (["", "b*", "*", "a*"], "BAZ"),
        ([":reversed:", "", "b", "*"], "ZAB"),
    ],
)
def test_a_glob_leaves_out_the_pages_that_are_already_listed(load, entries, titles):
    files = {f"{name}.rst": f"{name.upper()}\n==" for name in "abz"}
    files["index.rst"] = "\n   ".join([".. toctree::", ":glob:", *entries])
    lines = load(files).find("/").text.strip().split("\n")
    assert lines == [f"- [{title}]({title.lower()}.rst)" for title in titles]


def test_literalinclude_shows_a_diff_unless_it_is_too_long(load, check):
    files = {"a.rst": ".. literalinclude:: new\n   :diff: old", "old": "a\nb\n", "new": "a\nc\n"}
    diff = "--- old\n+++ new\n@@ -1,2 +1,2 @@\n a\n-b\n+c"
    assert load(files).pages[0].text == f"```diff\n{diff}\n```\n"
    (omission,) = check(files | {"old": "a\n" * 2001}).omissions
    assert omission.message == "diff left out: a file has over 2,000 lines"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.rst", ".. imports::\n\n   Kept.\n\n   .. note::\n\n      .. include:: old.txt"),
        ("a.md", "````{imports}\nKept.\n```{include} old.txt\n```\n````"),
    ],
)
def test_an_include_inside_an_unknown_directive_adds_nothing(load, check, name, text):
    files = {name: text, "old.txt": "Old news."}
    served = load(files).pages[0].text
    assert ("Kept." in served, "Old news" in served) == (True, False)
    message = "include left out: it is inside the unknown directive imports"
    assert message in [problem.message for problem in check(files).omissions]


def test_members_are_found_from_their_class_however_they_are_declared(page_of):
    text = (
        ".. module:: kiln\n\n.. class:: parts.Door\n\n   .. method:: parts.Door.open()\n\n"
        ".. method:: parts.Door.shut()\n\n   Undoes :meth:`open`."
    )
    assert page_of(text, "a.rst").text.endswith("Undoes [`open()`](#kiln.parts.Door.open).\n")


def test_an_edit_to_an_extension_reaches_the_pages(served, project):
    files = {"docs/conf.py": "extensions = ['own']", "own.py": "", "docs/a.rst": ".. peak:: A"}
    docs = served(settings := project(files))
    (settings.project / "own.py").write_text("app.add_object_type('peak', 'peak')")
    docs.refresh()
    assert docs.pages[0].text == "## `A` {#peak-A}\n"
    assert check_docs(settings).omissions == []
