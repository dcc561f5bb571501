import sys

from fanlight.content.formats import FORMATS, Format
from fanlight.content.formats.marks import Place
from fanlight.content.formats.reading import Markdown


def read_outline(data, reading):
    title, *targets = reading.files.decode(reading.path, data).splitlines()
    links = "".join(f"- [{target}]({target})\n" for target in targets)
    return Markdown(reading.at(Place(reading.path, 0)) + f"# {title}\n\n{links}")


async def test_a_new_format_needs_only_its_reader(serve, monkeypatch):
    monkeypatch.setitem(FORMATS, ".outline", Format("outline", read_outline))
    call = await serve({"tour.outline": "Walrus tour\nindex.md", "index.md": "[Go](tour.outline)"})
    (match,) = (await call("search", query="walrus"))["matches"]
    assert (match["routePath"], match["title"]) == ("/tour", "Walrus tour")
    for page, linking in (("/tour", "/"), ("/", "/tour")):
        found = (await call("backlinks", slug=page))["backlinks"]
        assert [link["page"]["routePath"] for link in found] == [linking]


def test_a_missing_extra_is_named_with_its_install_line(load, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "fanlight.content.formats.html", None)
    site = load({"a.md": "", "b.html": "<p>B</p>", "c.html": "<p>C</p>"}, formats="md,html")
    assert len(site.pages) == 1
    assert "b.html and 1 more: skipped: this format needs the `formats` extra" in caplog.text
    assert "pip install '.[formats]'" in caplog.text
