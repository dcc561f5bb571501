import pytest

from fanlight.content.settings import DocsSettings
from support.docs import Served
from support.paths import write_files

CASES = {
    "styles": (
        "*Hot* _wet_ un**fir**ed `a_b` `+{x}*+` snake_case_name 2^31^ C++ and C++ <b>",
        r"**Hot** *wet* un**fir**ed `a_b` `{x}*` snake_case_name 2<sup>31</sup> C++ and C++ \<b>",
    ),
    "attributes": (
        "= T\nAnn Lee\n:site: https://kiln.example/a_b_\n:peak: 9 \\\n 00\n\n"
        "{site}[Kiln^] by {author} at {peak}{deg}, \\{peak}\n\n:peak: 1\n\n{peak}",
        "# T\n\n[Kiln](https://kiln.example/a_b_) by Ann Lee at 9 00°, {peak}\n\n1",
    ),
    "old titles": ("Kiln\n====\n\nUse\n---\n\nText.", "# Kiln\n\n## Use\n\nText."),
    "lists": (
        ". Load\n** shelves\n. Fire\n+\n----\nkiln on\n----\n\n//\n\n"
        "Cone:: A gauge\nBisque::\n\nOnce",
        "1. Load\n   - shelves\n\n2. Fire\n\n   ```text\n   kiln on\n   ```\n\n"
        "- **Cone**: A gauge\n- **Bisque**: Once",
    ),
    "code": (
        ":v: 2\n\n.Run\n[source,sh,subs=attributes+]\n----\n// kept {v} <.>\n----\n"
        "<.> Why\n\n $ ls",
        "**Run**\n\n```sh\n// kept 2 <1>\n```\n\n1. Why\n\n   ```text\n   $ ls\n   ```",
    ),
    "admonitions": (
        "TIP: Wait.\n\n[WARNING]\n.Heat\n====\nIt burns.\n====",
        ":::tip\nWait.\n:::\n\n:::warning Heat\nIt burns.\n:::",
    ),
    "tables": (
        '[cols="1,1m"]\n|===\n|Clay |Cone\n\n.2+|Red\n|06\n|a\\|b\n2+|Any\n|===\n\n'
        ',===\nA,"b, c"\n,===',
        "| Clay | Cone |\n| --- | --- |\n| Red | `06` |\n| Red | `a\\|b` |\n| Any |  |\n\n"
        "|  |  |\n| --- | --- |\n| A | b, c |",
    ),
    "references": (
        "See <<fire>>, <<_cool_down,this>>.footnote:[Slowly.]\n\n[#fire]\n== Fire\n\n== Cool down",
        "See [Fire](#fire), [this](#cool-down).[^1]\n\n## Fire {#fire}\n\n## Cool down\n\n"
        "[^1]: Slowly.",
    ),
    "comments": (
        "A\n// walrus\nB\n\n////\nwalrus\n----\n////\n\n[comment]\nwalrus\n\n[comment]\n--\n\n"
        "walrus\n--\n\n|===\n// walrus\n|C\n|===\n\n++++\n<!-- walrus -->\n++++",
        "A\nB\n\n|  |\n| --- |\n| C |",
    ),
    "conditions": (
        ":n: 2\n\nifdef::staff[]\nwalrus\nifndef::x[]\nwalrus\nendif::[]\nwalrus\nendif::[]\n"
        "ifdef::staff,n[A]\nifdef::staff+n[walrus]\nifeval::[{n} < 10]\nB\nendif::[]\n"
        'ifeval::["{unknown}" != "public"]\nwalrus\nendif::[]',
        "A\nB",
    ),
    "includes": (
        "= T\n\ninclude::_part.adoc[leveloffset=+1,tags=**;!staff]\n\n<<_part#_part>>\n\n"
        "----\ninclude::a.py[tag=fire,indent=0]\ninclude::a.py[lines=1]\n----",
        "# T\n\n## Part\n\nShown.\n\n[Part](#part)\n\n```text\nfire()\ndef run():\n```",
    ),
}
PARTS = {
    "_part.adoc": "= Part\n\nShown.\n// tag::staff[]\nwalrus\n// end::staff[]\n",
    "a.py": "def run():\n    # tag::fire[]\n    fire()\n    # end::fire[]\n",
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("asciidoc")
    files = {f"{name}.adoc": source for name, (source, _) in CASES.items()}
    docs = write_files(root / "docs", files | PARTS)
    with Served(DocsSettings(docs=docs, cache_dir=root / "cache")) as served:
        yield served


@pytest.mark.parametrize("name", CASES)
def test_asciidoc_becomes_markdown(site, name):
    assert site.find(f"/{name}").text.strip() == CASES[name][1]


def test_withheld_text_and_partials_are_not_searched(site):
    assert site.search("walrus") == []


def test_a_condition_is_named_and_drafts_serves_its_text(check, load):
    files = {"a.adoc": "A\n\nifdef::staff[]\nWalrus\nendif::[]"}
    assert list(map(str, check(files).withheld)) == [
        "a.adoc:3: `ifdef::staff[]` is not known to hold"
    ]
    assert load(files, drafts=True).search("walrus") == ["a.adoc"]


def test_an_include_passes_the_usual_checks(check):
    lines = [".env[]", "../out.adoc[]", "draft.adoc[]", "a.py[tag=gone]", "gone[opts=optional]"]
    files = {
        "a.adoc": "\n".join(f"include::{line}" for line in lines),
        "loop.adoc": "include::loop.adoc[]",
        "draft.adoc": "---\ndraft: true\n---\nWalrus",
        ".env": "walrus",
        **PARTS,
    }
    targets = [problem.target for problem in check(files).broken_links]
    assert targets == [".env", "../out.adoc", "draft.adoc", "a.py", "loop.adoc"]


def test_a_download_has_no_comments(load):
    text = "A\n// walrus\nifdef::staff[walrus]\n[comment]\nwalrus\n\ninclude::b.adoc[]\n"
    site = load({"index.md": "[A](a.adoc)", "a.adoc": text}, formats="md")
    assert site.file("/a.adoc") == b"A\n//\n\ninclude::b.adoc[]\n"


def test_a_file_that_expands_without_bound_is_skipped(check):
    files = {"index.md": "", "a.adoc": ":a: x\n" + ":a: {a}{a}\n" * 60}
    assert list(map(str, check(files).unreadable)) == [
        "a.adoc: skipped: its attributes expand to more than `max_file_bytes`"
    ]


def test_a_single_file_is_served_with_its_images_and_nothing_else(served, options_for):
    files = {"a.adoc": "= A\n\nimage::a.png[]\n\nlink:b.zip[]", "a.png": "A", "b.zip": "B"}
    options = options_for(files | {"c.adoc": "= C"})
    site = served(options.model_copy(update={"docs": options.docs / "a.adoc"}))
    assert [page.route_path for page in site.pages] == ["/"]
    assert (site.file("/a.png"), site.file("/b.zip")) == (b"A", None)
