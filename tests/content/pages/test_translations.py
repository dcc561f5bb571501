import pytest

from fanlight.content.check import check_docs

PLUGIN = "docusaurus-plugin-content"
JA, FR = (f"i18n/{locale}/{PLUGIN}-docs/current" for locale in ("ja", "fr"))
SITE = {
    "docusaurus.config.js": "export default {i18n: {locales: ['en', 'ja', 'de']}}",
    "docs/intro.md": "# Kiln\n\nThe kiln fires all of the pots that are in it.",
    "docs/care.md": "# Care",
    "docs/plan.md": "---\ndraft: true\n---",
    f"{JA}/intro.md": "# 窯\n\n窯は器をゆっくり焼きます。[手入れ](care.md)",
    f"{JA}/plan.md": "---\ndraft: true\n---",
    f"{JA}/removed.md": "UNPUB",
    f"{FR}/intro.md": "UNPUB",
    f"i18n/de/{PLUGIN}-docs/current/_category_.json": "{}",
}


def test_the_projects_translations_are_served_if_docusaurus_builds_them(served, project):
    options = project(SITE)
    site = served(options)
    assert {page.source_path: page.language for page in site.snapshot.all_pages} == {
        "care.md": "en",
        "intro.md": "en",
        "ja/intro.md": "ja",
    }
    assert list(site.links("/ja/intro")) == ["care.md"]
    assert check_docs(options.model_copy(update={"project": None})).pages == 2


@pytest.mark.parametrize(
    ("translation", "target", "original"),
    [
        (f"{FR}/a.md", "b.md", "docs/b.md"),
        (f"website/{FR}/a.md", "b.md", "docs/b.md"),
        (f"i18n/fr/{PLUGIN}-docs/version-1/a.md", "b.md", "versioned_docs/version-1/b.md"),
        (f"i18n/fr/{PLUGIN}-docs-api/current/a.md", "b.md", "api/b.md"),
        (f"i18n/fr/{PLUGIN}-blog/a.md", "b.md", "blog/b.md"),
        ("fr/a.md", "b.md", "en/b.md"),
        ("a.fr.md", "b.fr.md", "b.md"),
    ],
)
def test_a_link_to_a_missing_translation_leads_to_the_original(load, translation, target, original):
    site = load({translation: f"[b]({target})", original: "# B"})
    assert list(site.links(translation)) == [original]


def test_a_translation_shows_the_originals_pictures(check):
    assert check({f"{FR}/a.md": "![a](a.png)", "docs/a.png": "PNG"}).broken_links == []
