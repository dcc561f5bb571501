import shutil

import pytest
from pydantic import ValidationError

from fanlight.capabilities.errors import SetupError
from fanlight.content.settings import DocsSettings
from fanlight.gateway import Gateway, Settings
from support.paths import write_files

FILES = {
    "old/lid.md": "# Lid\n\nPull the lid.",
    "new/lid.md": "# Lid\n\nPress the lid. See [care](/care).",
    "new/care.md": "# Care\n\nRinse it.",
    "pot/index.md": "# Pot\n\n[Care](/care) and [the kettle](/kettle/v2/lid).",
    "pot/care.md": "# Care\n\nDry it.",
}


@pytest.fixture
def sources(tmp_path):
    write_files(tmp_path, FILES)
    folders = {"kettle/v1": "old", "kettle/v2": "new", "pot": "pot"}
    return [f"{name}={tmp_path / folder}" for name, folder in folders.items()]


async def test_each_source_is_served_under_its_name(sources):
    async with Gateway("docs", settings=Settings(sources=sources, no_watch=True)) as gateway:
        listed = (await gateway.call("listSources", {}))["sources"]
        lids = (await gateway.call("search", {"query": "lid", "prefix": "/kettle"}))["matches"]
        answer = await gateway.call("ask", {"question": "pull the lid", "prefix": "/kettle/v1"})
    assert [(s["routePath"], s["pages"], s["versions"]) for s in listed] == [
        ("/kettle/v1", 1, ["v1"]),
        ("/kettle/v2", 2, ["v2"]),
        ("/pot", 2, []),
    ]
    assert [match["routePath"] for match in lids] == ["/kettle/v2/lid"]
    assert "[old version v1; the newest is v2]" in answer["answer"]


def test_a_link_from_the_root_stays_in_its_source_unless_it_names_another(served, sources):
    site = served(DocsSettings(sources=sources))
    assert list(site.links("/pot")) == ["pot/care.md", "kettle/v2/lid.md"]


def test_a_page_named_for_a_source_gives_way_to_its_home_page(served, sources, tmp_path):
    top = write_files(tmp_path / "top", {"pot.md": "About pots", "kettle.md": "About kettles"})
    site = served(DocsSettings(docs=top, sources=sources))
    found = [site.find(route).source_path for route in ("/pot", "/pot-md", "/kettle")]
    assert found == ["pot/index.md", "pot.md", "kettle.md"]


def test_a_source_may_be_a_translation_of_another(served, tmp_path):
    texts = {"en": "Open the lid of the pot.", "pl": "Otwórz pokrywkę garnka."}
    sources = [f"{tag}={write_files(tmp_path / tag, {'lid.md': texts[tag]})}" for tag in texts]
    site = served(DocsSettings(sources=sources))
    assert site.search("lid", language="pl") == ["pl/lid.md"]


def test_several_sources_are_ranked_as_one_folder_is(served, sources, tmp_path):
    def scores(site):
        found = site.call("search", query="press or dry the lid with care")["matches"]
        return [(match["sourcePath"], match["score"]) for match in found]

    whole = {f"{name}/{path}": text for path, text in FILES.items() for name in "ab"}
    whole = write_files(tmp_path / "whole", whole | {"b/more.md": "Dry the lid, and dry the pot."})
    apart = served(DocsSettings(sources=[f"{name}={whole / name}" for name in "ab"]))
    assert scores(apart) == scores(served(DocsSettings(docs=whole))) != []


def test_a_source_that_fails_holds_back_no_other(served, sources, tmp_path):
    docs = served(DocsSettings(sources=sources))
    shutil.rmtree(tmp_path / "old")
    write_files(tmp_path, {"pot/new.md": "New"})
    docs.refresh()
    assert len(docs.pages) == len(FILES) + 1
    assert docs.stale


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        (["docs"], "write NAME=LOCATION"),
        (["a=x", "A=y"], "two sources would be served under /a"),
        (["a=x", "a/v1=y"], "two sources would be served under /a"),
        (["../a=x"], "a name has letters"),
        (["a=ftp://example.com/x"], "a git URL starts with"),
    ],
)
def test_bad_sources_are_refused_with_the_cause(sources, message):
    with pytest.raises(ValidationError, match=message):
        DocsSettings(sources=sources)


def test_a_source_may_not_hide_pages_of_the_docs_folder(served, sources, tmp_path):
    with pytest.raises(SetupError, match=r"pot/care\.md in .* lies under the name of a source"):
        served(DocsSettings(docs=tmp_path, sources=sources))


@pytest.mark.parametrize(
    ("files", "site", "address"),
    [
        ({"use/lid.md": ""}, "", "use/lid"),
        ({"use/lid.md": "", "mkdocs.yml": "docs_dir: ."}, "", "use/lid/"),
        ({"use/lid.rst": "", "conf.py": ""}, "", "use/lid.html"),
        ({"use/README.md": ""}, "", "use/"),
        ({"use/lid.md": "---\nslug: /top\n---"}, "", "top"),
        ({"use/my lid.md": ""}, "{path}.php", "use/my%20lid.php"),
    ],
)
def test_the_published_address_follows_the_generator(load, files, site, address):
    (page,) = load(files, site_url=f"https://example.com/docs/{site}").pages
    assert page.published_url == f"https://example.com/docs/{address}"


async def test_ask_cites_the_published_address(serve):
    call = await serve({"lid.md": "# Lid\n\n## Open\n\nPress it."}, site_url="https://example.com")
    answer = await call("ask", question="open the lid")
    assert answer["sources"][0]["publishedUrl"] == "https://example.com/lid#open"
    assert "(https://example.com/lid#open)" in answer["answer"]
