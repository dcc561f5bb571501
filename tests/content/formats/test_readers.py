from fanlight.content.formats import READERS


def outline_to_markdown(text):
    title, *targets = text.splitlines()
    return f"# {title}\n\n" + "".join(f"- [{target}]({target})\n" for target in targets)


async def test_a_new_format_needs_only_its_reader(serve, monkeypatch):
    monkeypatch.setitem(READERS, ".outline", outline_to_markdown)
    call = await serve({"tour.outline": "Walrus tour\nindex.md", "index.md": "[Go](tour.outline)"})
    (match,) = (await call("search", query="walrus"))["matches"]
    assert (match["routePath"], match["title"]) == ("/tour", "Walrus tour")
    for page, linking in (("/tour", "/"), ("/", "/tour")):
        found = (await call("backlinks", slug=page))["backlinks"]
        assert [link["page"]["routePath"] for link in found] == [linking]
