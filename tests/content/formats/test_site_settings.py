"""What pages take from their site's settings: variables, and the places of includes."""

import pytest

from fanlight.content.check import check_docs

HUGO = """baseURL = "https://kiln.example"
contentDir = "docs"
[params]
Release = {core = "v2"}
heat = 1
word = "kiln"
[languages.en]
[languages.de.params]
word = "Ofen"
"""


def test_a_hugo_param_comes_from_the_page_its_sections_its_language_or_the_site(served, project):
    text = '{{< param release.core >}} `{{% param "heat" %}}` {{< param word >}}'
    files = {
        "hugo.toml": HUGO,
        "docs/a.md": text,
        "docs/a.de.md": text,
        "docs/b.md": f"+++\n[params]\nheat = 2\n+++\n{text}",
        "docs/c/_index.md": "---\ncascade: {heat: 3}\n---\n{{</* param heat */>}}",
        "docs/c/d.md": text,
    }
    options = project(files).model_copy(update={"project": None})
    site = served(options)
    assert [site.find(route).text for route in ("/a", "/a.de", "/b", "/c/d", "/c")] == [
        *("v2 `1` kiln", "v2 `1` Ofen", "v2 `2` kiln", "v2 `3` kiln"),
        "{{</* param heat */>}}",
    ]
    (options.docs / "../hugo.toml").write_text(HUGO.replace("v2", "v30"))
    site.refresh()
    assert site.find("/a").text == "v30 `1` kiln"


def test_hugos_production_settings_have_the_last_word_and_need_the_project(served, project):
    files = {"config/production/params.yaml": "heat: 9", "docs/a.md": "{{< param heat >}}"}
    options = project(files | {"hugo.toml": HUGO})
    assert served(options).find("/a").text == "9"
    (omission,) = check_docs(options.model_copy(update={"project": None})).omissions
    assert str(omission).startswith("a.md:1: a `param` is not filled in")


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({"docs/conf.py": "myst_substitutions = {'heat': 9}"}, "heat"),
        (
            {"docs/conf.py": "heat = '9'\nmyst_enable_extensions = ['substitution']"},
            "env.config.heat",
        ),
        ({"docs/.vitepress/config.ts": ""}, "$frontmatter.heat"),
        ({"docs/docs.json": '{"navigation": [], "variables": {"heat": "9"}}'}, "heat"),
    ],
)
def test_a_variable_is_filled_in_or_marked_as_unknown(served, project, files, name):
    text = "{{ NAME }} {{ version }} `{{ NAME }}` [a](https://a.example/{{ version }})"
    files = files | {
        "docs/a.md": "---\nheat: 9\n---\n" + text.replace("NAME", name),
        "docs/p.md": "---\nkind: prompt\n---\nFire {{ pot }}",
    }
    site = served(project(files))
    assert site.find("/a").text == (
        f"9 <var>version</var> `{{{{ {name} }}}}` [a](https://a.example/{{{{ version }}}})"
    )
    assert site.find("/p").text == "Fire {{ pot }}"


def test_a_substitution_is_withheld_and_converted_as_the_page_is(served, project):
    values = {
        "secret": "```{only} internal\nUNPUB\n```",
        "heat": "9<!-- UNPUB --> {{ unit }}",
        "unit": "cones",
    }
    page = "{{ secret }}\n\n{{ heat }}\n\n```{note}\n{{ secret }} {{ unit }}\n```\n"
    site = served(project({"docs/conf.py": f"myst_substitutions = {values}", "docs/a.md": page}))
    text = site.find("/a").text
    assert ("UNPUB" in text, "9 cones" in text, "<var>secret</var> cones" in text) == (
        False,
        True,
        True,
    )


def test_code_and_tags_are_no_place_for_vitepress_variables(served, project):
    kept = '```js\nconst n = "1"\n```\n\n`v-pre` <img style={{ n }} /> ![{{ n }}](a.png)'
    page = kept + " {{ n }} {{ a.b }} <i v-pre>{{ n }}</i>"
    site = served(project({"docs/.vitepress/config.ts": "", "docs/a.md": page}))
    assert site.find("/a").text == kept + " <var>n</var> <var>a.b</var> <i v-pre>{{ n }}</i>"


def test_the_variables_of_mkdocs_macros_are_filled_in(served, project):
    files = {
        "mkdocs.yml": "plugins: [macros]\nextra:\n  heat: 1.10\n  key: !ENV KEY",
        "docs/a.md": "`{{ heat }} {{ extra.heat }} {{ key }} {% raw %}{{ heat }}{% endraw %}`",
    }
    text = served(project(files)).find("/a").text
    assert text == "`1.10 1.10 {{ key }} {% raw %}{{ heat }}{% endraw %}`"


@pytest.mark.parametrize(
    ("extensions", "include"),
    [
        ("- pymdownx.snippets: {base_path: [gone, shared]}", '--8<-- "oil.txt"'),
        ("  pymdownx.snippets: {base_path: shared/oil.txt}", '--8<-- "oil.txt"'),
        ("- pymdownx.snippets: {base_path: !relative $docs_dir/parts}", '--8<-- "oil.txt"'),
        ("- markdown_include.include: {base_path: docs/parts}", "{!oil.txt!}"),
    ],
)
def test_an_include_is_first_looked_for_in_its_base_path(served, project, extensions, include):
    files = {
        "mkdocs.yml": "INHERIT: base.yml",
        "base.yml": f"markdown_extensions:\n{extensions}",
        "docs/a.md": include,
        "docs/oil.txt": "Another file.",
        "docs/parts/oil.txt" if "parts" in extensions else "shared/oil.txt": "Oil it.",
    }
    assert served(project(files)).find("/a").text == "Oil it."


def test_each_page_gets_the_appended_links_that_it_uses(served, project):
    files = {
        "mkdocs.yml": "markdown_extensions: [pymdownx.snippets: {auto_append: [links.md]}]",
        "links.md": "[Care]: https://kiln.example\n[other]: b.md\n*[PSI]: Pressure\n",
        "docs/a.md": "See [care].",
        "docs/b.md": "Nothing.",
    }
    assert [page.text for page in served(project(files)).pages] == [
        "See [care].\n\n[Care]: https://kiln.example\n",
        "Nothing.",
    ]
