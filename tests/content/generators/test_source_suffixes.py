import pytest

FILES = {
    "index.txt": "Kiln\n====\n\n.. toctree::\n\n   fire\n\n.. walrus\n",
    "fire.txt": "Fire\n====\n\nSee :download:`this <index.txt>`.\n",
    "requirements.txt": "walrus",
    "theme/page.html": "<p>Walrus</p>",
}


@pytest.mark.parametrize("suffix", ["'.txt'", "['.rst', '.txt']", "{'.txt': 'restructuredtext'}"])
def test_source_suffix_makes_pages_of_text_files(load, suffix):
    settings = f"source_suffix = {suffix}\nexclude_patterns = ['requirements.txt']"
    site = load({"conf.py": settings, **FILES})
    assert [(page.route_path, page.title) for page in site.pages] == [
        ("/", "Kiln"),
        ("/fire", "Fire"),
    ]
    assert site.links("/") == {"fire.txt": "link"}
    assert (site.search("walrus"), site.file("/index.txt")) == ([], None)


def test_an_edit_to_such_a_page_is_followed(served, options_for):
    site = served(options := options_for({"conf.py": "source_suffix = '.txt'", **FILES}))
    (options.docs / "fire.txt").write_text("Fire\n====\n\nGlaze first.\n")
    site.refresh()
    assert site.search("glaze") == ["fire.txt"]
