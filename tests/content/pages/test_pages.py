import pytest

from fanlight.content.failures import AmbiguousPage, ResourceNotFound

FILES = {
    "index.md": "",
    "lore/cartridges.md": "---\naliases: [/old/carts, Shells]\n---\n# Cartridges",
    "lore/my file 😀.md": "",
    "lore/my-file-😀.md": "",
    "lore/setup.md": "",
    "lore-extra/setup.md": "",
}


def test_index_beats_readme_which_beats_the_sibling_file(load):
    site = load(dict.fromkeys(["a.md", "a.mdx", "a/README.md", "a/index.md", "b/_index.md"], ""))
    assert {page.source_path: page.route_path for page in site.pages} == {
        "a/index.md": "/a",
        "a/README.md": "/a/README",
        "a.md": "/a-md",
        "a.mdx": "/a-mdx",
        "b/_index.md": "/b",
    }
    for page in site.pages:
        names = (page.id, page.route_path, page.source_path, page.url, f"{page.url}.md")
        assert {site.find(name).id for name in names} == {page.id}


def test_addresses_are_encoded_and_avoid_the_gateways_routes(served, options_for):
    files = dict.fromkeys(["a b#.md", "auth.md", "index.md", "mcp.md"], "")
    pages = served(options_for(files)).snapshot.pages
    assert [(page.url_path, page.markdown_path, page.html_path) for page in pages] == [
        ("/", "/index.md", "/"),
        ("/a%20b%23", "/a%20b%23.md", "/a%20b%23"),
        ("/auth", "/auth", "/auth"),
        ("/mcp.md", "/mcp.md", "/mcp.html"),
    ]


def test_a_page_answers_to_all_its_names(load):
    site = load(FILES)
    names = [
        "docs://lore/cartridges",
        "/lore/cartridges/",
        "lore/cartridges.md",
        "../lore/cartridges.md#part",
        "https://host.example/prefix/lore/cartridges.html?x=1",
        "/old/carts",
        "shells",
        " Cartridges ",
    ]
    assert {site.find(name).id for name in names} == {"docs://lore/cartridges"}
    assert site.find("docs://") == site.find("/") == site.find("/index")


def test_names_that_differ_by_a_space_stay_two_pages(load):
    site = load(FILES)
    assert site.find("/lore/my%20file%20%F0%9F%98%80").source_path == "lore/my file 😀.md"
    assert site.find("my-file-😀").source_path == "lore/my-file-😀.md"


def test_a_shared_last_segment_lists_the_candidates(load):
    with pytest.raises(AmbiguousPage) as raised:
        load(FILES).find("setup")
    assert raised.value.candidates == ["docs://lore/setup", "docs://lore-extra/setup"]


@pytest.mark.parametrize("name", ["cartriges", "/lorr/cartridges", "other://lore/cartridges"])
def test_a_wrong_name_gets_the_closest_page(load, name):
    with pytest.raises(ResourceNotFound) as raised:
        load(FILES).find(name)
    assert raised.value.suggestions[0] == "docs://lore/cartridges"


@pytest.mark.parametrize(
    ("prefix", "count"), [("", 6), ("/lore", 4), ("docs://lore/", 4), ("lor", 5), ("/none", 0)]
)
def test_a_prefix_is_a_folder_if_there_is_one(load, prefix, count):
    assert load(FILES).call("listPages", prefix=prefix)["total"] == count


def test_the_etag_of_the_full_text_changes_with_the_content_alone(load):
    def etag(files):
        return load(files).get("/llms-full.txt").headers["etag"]

    assert etag(FILES) == etag(FILES) != etag({**FILES, "index.md": "x"})


def test_odd_names_each_keep_their_own_page(load):
    files = ["index.md", "index/a.md", "a.md", "a.md.md", "a .md", "a\\b.md", "a b.md", "a%20b.md"]
    site = load(dict.fromkeys(files, ""))
    for page in site.snapshot.pages:
        urls = [f"https://host.example{path}" for path in (page.url_path, page.markdown_path)]
        assert {site.find(name).id for name in (page.id, page.route_path, *urls)} == {page.id}
    assert [site.find(name).source_path for name in files] == files
    assert site.snapshot.find("/").markdown_path == "/"
