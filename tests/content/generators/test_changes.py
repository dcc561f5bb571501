"""What is withheld changes while the gateway runs."""

import logging
from datetime import UTC, datetime, timedelta

import pytest

from support.paths import write_files
from support.waiting import wait_until


def paths(site):
    return {page["sourcePath"] for page in site.call("listPages")["pages"]}


@pytest.mark.parametrize("no_watch", [False, True])
def test_a_date_that_passes_takes_effect(served, project, no_watch):
    soon = (datetime.now(UTC) + timedelta(seconds=1)).isoformat()
    files = {
        "hugo.toml": "contentDir = 'docs'",
        "docs/_index.md": "",
        "docs/new.md": f"---\npublishDate: {soon}\n---\n",
        "docs/old.md": f"---\nexpiryDate: {soon}\n---\n",
    }
    site = served(project(files, no_watch=no_watch))
    wait_until(lambda: paths(site) == {"_index.md", "new.md"})


def test_a_rule_that_is_edited_takes_effect_also_in_the_pages_that_include_the_file(
    served, project
):
    files = {"docs/index.md": '--8<-- "a.md"\n\n![](a.png)', "docs/a.md": "Plans", "docs/a.png": ""}
    settings = project(files, project=None)
    docs = served(settings)

    def state(edits):
        write_files(settings.docs.parent, edits)
        docs.refresh()
        return (
            "a.md" in paths(docs),
            "Plans" in docs.find("/").text,
            docs.file("/a.png") is not None,
        )

    assert state({}) == (True, True, True)
    assert state({"mkdocs.yml": "draft_docs: a.*"}) == (False, False, False)
    assert state({"mkdocs.yml": "draft_docs: [a.*"}) == (False, False, False)
    assert docs.stale
    assert state({"mkdocs.yml": "site_name: Kiln"}) == (True, True, True)
    assert state({"docs/a.md": "---\ndraft: true\n---\nPlans"}) == (False, False, True)
    assert state({"docs/a.md": "Plans"}) == (True, True, True)
    assert state({"docs/.gitignore": "a.*"}) == (False, False, False)


def test_the_log_counts_what_is_withheld(load, caplog):
    caplog.set_level(logging.INFO, "fanlight.content")
    load({"a.md": "", "b.md": "---\ndraft: true\n---\n", ".gitignore": "c.md", "c.md": ""})
    assert "Withheld 2 files" in caplog.text
