import pytest

TARGET = "---\naliases: [/old/place, Nickname]\nslug: short\n---\n# The Target\n\n## Part two\n"


@pytest.fixture
def targets(load):
    """The files that a page in `guide/` links to."""

    def follow(text, name="guide/page.md", **others):
        files = {"index.md": "", "ref/my target.md": TARGET, "ref/README.md": "", name: text}
        site = load(files | others)
        return list(site.links(name))

    return follow


@pytest.mark.parametrize(
    "link",
    [
        "[a](../ref/my%20target.md)",
        '[a](<../ref/my target.md#part-two> "title")',
        "[a](/ref/my%20target)",
        "[a](/ref/my-target/?x=1)",
        "[a](../../ref/My%20Target.html)",
        "[a](/docs/ref/my%20target)",
        "[a](/old/place/)",
        "[a](/ref/short)",
        "[a][Label]\n\n[label]: /ref/my%20target",
        '<a class="x" href="/ref/my%20target">a</a>',
        '<Card\n  title="A"\n  href="/ref/my target"\n/>',
        '[a]({{< ref "my target.md#part-two" >}})',
        '[a]({{% relref path="/ref/my target" %}})',
        "[[my target]]",
        "[[ref/My Target#Part two|label]]",
        "[[Nickname]]",
        "[[The Target]]",
        "![[my target]]",
        "| a |\n|---|\n| [[my target\\|label]] |",
        "!!! note\n\n    Text\n\n    [a](/old/place)",
        '=== "A"\n\n    ??? tip "B"\n\n        [a](/old/place)',
        "<Note>\n[a](/old/place)\n</Note>",
        '<Tabs>\n  <Tab title="A">\n\n        [a](/old/place)\n\n  </Tab>\n</Tabs>',
        "::: tip Avoid `<style>`\n[a](/old/place)\n:::\n\n`</style>`",
        "Globs {/*.js} [a](/old/place) {a,*/}",
        "::: tip See [a](/old/place)\nText\n:::",
        '<div class="grid" markdown>\n[a](/old/place)\n</div>',
        "Use %%time on [a](/old/place), or %%bash",
        "日本語 😀 [a](/old/place)",
    ],
)
def test_each_form_of_link_reaches_its_page(targets, link):
    assert targets(link) == ["ref/my target.md"]


@pytest.mark.parametrize(
    "text",
    [
        "`[a](/old/place)` and `[[Nickname]]`",
        '```\n[a](/old/place) [[Nickname]] <a href="/old/place">\n```',
        "    [[Nickname]]",
        "!!! note\n\n    Text\n\n        [a](/old/place)",
        "<!-- [a](/old/place) -->",
        "<pre>[[Nickname]]</pre>",
        "Seen %%not [[Nickname]]%% and\n\n%%\n[[Nickname]]\n%%",
        "[a](../../index.md)",
        '{{</* ref "my target" */>}}',
        "[unused]: /old/place",
        "[a](https://example.com/old/place)",
        "[a](../../../../ref/my%20target.md)",
        "[a](page.md) and [b](#top)",
    ],
)
def test_code_comments_and_other_sites_give_no_link(targets, text):
    assert targets(text) == []


def test_a_folder_link_reaches_its_index(targets):
    assert targets("[a](../ref/) [b](/) [c](..)") == ["ref/README.md", "index.md"]


def test_a_folder_with_no_index_leads_to_its_first_page(targets):
    assert targets("[a](/client/)", **{"client/b.md": "", "client/a.md": ""}) == ["client/a.md"]


def test_a_missing_page_in_a_real_folder_is_not_mistaken_for_a_base_path(targets):
    assert targets("[a](/ref/install)", **{"install.md": ""}) == []


def test_a_wikilink_prefers_the_nearest_page_of_that_name(targets):
    files = {"guide/deep/setup.md": "", "ref/setup.md": ""}
    assert targets("[[setup]]", **files) == ["guide/deep/setup.md"]


def test_a_link_with_no_version_reaches_the_newest(targets):
    files = {f"spec/{version}/auth.md": "# Auth" for version in ("v1.9", "v1.10", "draft")}
    assert targets("[a](/spec/latest/auth)", **files) == ["spec/v1.10/auth.md"]


def test_a_hugo_glossary_link_reaches_its_term(targets):
    assert targets("[Taxonomies](g)", **{"glossary/taxonomy.md": ""}) == ["glossary/taxonomy.md"]


@pytest.mark.parametrize(
    ("address", "file"),
    [
        ("/docs/guides/settings", "docs/02-guides/02-config.md"),
        ("/docs/questions", "docs/faq.md"),
        ("../docs/02-guides/", "docs/02-guides/01-install.md"),
        ("/docs/next/guides/install", "docs/02-guides/01-install.md"),
        ("/docs/1.0/guides/install", "versioned_docs/version-1.0/02-guides/01-install.md"),
        ("/docs/9.9/guides/install", None),
    ],
)
def test_the_addresses_that_docusaurus_gives_reach_their_files(targets, address, file):
    files = {
        "docs/faq.md": "---\nslug: /questions\n---\n",
        "docs/02-guides/01-install.md": "",
        "docs/02-guides/02-config.md": "---\nid: settings\n---\n",
        "versioned_docs/version-1.0/02-guides/01-install.md": "",
    }
    assert targets(f"[a]({address})", **files) == ([file] if file else [])


def test_names_that_differ_by_a_symbol_are_not_confused(targets):
    assert targets("[[C++]]", **{"ref/c.md": ""}) == []
