import re

import pytest

from fanlight.gateway import Gateway, Settings
from support.paths import write_files

BROWSER = {"accept": "text/html,*/*;q=0.8"}


def test_a_page_is_markdown_unless_html_is_asked_for(site):
    plain, html = site.get("/guide/lamps"), site.get("/guide/lamps", headers=BROWSER)
    assert plain.text == site.get("/guide/lamps.md", headers=BROWSER).text
    assert plain.text == site.get("/guide/lamps/").text
    assert html.text == site.get("/guide/lamps.html").text
    assert plain.headers["vary"] == html.headers["vary"] == "Accept, Authorization"
    assert plain.headers["etag"] != html.headers["etag"]


def test_markdown_has_a_title_the_guides_address_and_links_that_work(site, base):
    assert site.get("/guide/100%25%20(s%C3%BBr)").text == (
        f"# Certain\n\n> For AI agents: the guide and index of this site is at {base}/llms.txt\n\n"
        "Nothing is left to chance.\n"
    )
    assert f"[lens]({base}/guide/lenses.md#cleaning)" in site.get("/guide/lamps").text


def test_a_page_links_to_its_other_forms_in_headers(site, base):
    links = site.get("/guide/lamps").links
    assert links["canonical"]["url"] == f"{base}/guide/lamps"
    assert links["alternate"]["url"] == f"{base}/guide/lamps.md"
    assert links["api-catalog"]["url"] == f"{base}/.well-known/api-catalog"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("/old/lamps", "/guide/lamps"),
        ("/old/lamps.md", "/guide/lamps.md"),
        ("/old/lamps.html", "/guide/lamps"),
        ("/Guide/Lamps", "/guide/lamps"),
        ("/.well-known/agent-skills/keep-watch//x/%2e%2e/rota.md", "/skills/keep-watch/rota.md"),
    ],
)
def test_an_alias_redirects(site, old, new):
    moved = site.get(old)
    assert (moved.status_code, moved.headers["location"]) == (301, new)


def test_a_page_behind_one_of_the_gateways_routes_is_still_reached(site):
    guide, home = site.get("/llms.txt").text, site.get("/index.html").text
    for title in ("Keys to the tower", "Marine call procedure"):
        assert site.get(re.search(rf"\[{title}\]\((.*?)\)", guide)[1]).text.startswith(f"# {title}")
        linked = site.get(re.search(rf'href="(\S+)">{title}<', home)[1], headers=BROWSER)
        assert f">{title}</h1>" in linked.text
    assert site.get("/auth.md").text.startswith("# auth.md")


def test_an_unknown_path_is_a_404_with_the_closest_pages(site, base):
    forms = [
        site.get("/guide/lamsp", headers=h) for h in ({}, BROWSER, {"accept": "application/json"})
    ]
    assert {(got.status_code, got.headers["cache-control"]) for got in forms} == {(404, "no-store")}
    assert f"- [Lamps]({base}/guide/lamps.md)" in forms[0].text
    assert '<a href="/guide/lamps"><strong>Lamps</strong>' in forms[1].text
    assert forms[2].json()["suggestions"][0] == "lighthouse://guide/lamps"


@pytest.mark.parametrize(
    "path",
    [
        "/%3Cscript%3Ex%3C/script%3E",
        "/a%0D%0Aset-cookie:%20x",
        "/%00",
        "/%ff%fe",
        "/" + "long/" * 2000,
        "/%2e%2e/%2e%2e/pyproject.toml",
        "/img/unlinked.png",
        "/.well-known/agent-skills/keep-watch/%2e%2e/nothing",
        "/.well-known/oauth-protected-resource",
        "/guide/lamps.html?page=9",
    ],
    ids=lambda path: path[:40],
)
@pytest.mark.parametrize("headers", [{}, BROWSER], ids=["markdown", "html"])
def test_an_odd_path_is_a_plain_404(site, path, headers):
    got = site.get(path, headers=headers)
    assert got.status_code == 404
    assert "<script>" not in got.text
    assert "set-cookie" not in got.headers


def test_a_folder_without_an_index_lists_its_pages(site, base):
    assert f"- [Weather]({base}/guide/weather.md)" in site.get("/guide").text
    assert "This section has 4 pages." in site.get("/guide", headers=BROWSER).text


def test_no_linked_file_can_run_as_part_of_the_site(site):
    plan, form, kit = (site.get(f"/img/{name}") for name in ("plan.svg", "form.html", "kit.zip"))
    assert plan.headers["content-type"] == "image/svg+xml"
    assert plan.headers["content-security-policy"].endswith("; sandbox")
    assert form.headers["content-type"] == "text/plain; charset=utf-8"
    assert kit.headers["content-disposition"] == 'attachment; filename="kit.zip"'


def test_a_page_shows_who_links_to_it_and_who_only_names_it(site):
    html = site.get("/guide/lamps.html").text
    linked, mentioned = html.partition("Linked from")[2].partition("</aside>")[0].split("Unlinked")
    assert sorted(re.findall('href="(.*?)"', linked)) == ["/", "/hostile"]
    assert re.findall('href="(.*?)"', mentioned) == ["/guide/weather"]
    assert "In fog, the lamps burn all day." in mentioned


def test_search_gives_results_without_javascript_and_escapes_the_query(site):
    html = site.get("/-/search", params={"q": 'chamois "><b>'}).text
    assert '<a href="/guide/lenses#cleaning">' in html
    assert 'value="chamois &#34;&gt;&lt;b&gt;"' in html
    assert "Invalid input" in site.get("/-/search", params={"q": "x" * 3000}).text


def test_navigation_stays_small_on_a_large_site_and_reaches_every_page(tmp_path, client_of):
    files = {f"log/day-{n}.md": f"# Day {n}\n" for n in range(1, 301)}
    files |= {"a.md": "# A\n", "install.md": "# Install\n", "z.md": "---\nweight: 1\n---\n# Z\n"}
    gateway = Gateway(content=write_files(tmp_path, files), settings=Settings(no_code_mode=True))
    with client_of(gateway) as client:
        sidebar = client.get("/log/day-100.html").text.partition('class="sidebar"')[2]
        listings = [client.get(f"/log.html?page={n}").text.split("</main>")[0] for n in (1, 2, 3)]
    days = [f"/log/day-{n}" for n in range(1, 301)]
    shown = re.findall(r'<a href="(/[\w/-]+)[#"]', sidebar)
    assert shown == ["/z", "/install", "/a", "/log", *days[69:129], "/log", "/-/playground"]
    assert re.findall(r"(\d+) more…", sidebar) == ["69", "171"]
    assert re.findall(r'href="(/log/[\w-]+)"', "".join(listings)) == days


def test_navigation_follows_an_index_pages_list_and_tells_namesakes_apart(tmp_path, client_of):
    files = {
        "index.md": "# Boats\n\n- [Yawl](yawl.md)\n- [Rules](v2.md)\n- [Ketch](ketch.md)\n",
        "ketch.md": "# Two masts\n",
        "yawl.md": "# A small mizzen\n",
        "v1.md": "# Rules\n",
        "v2.md": "# Rules\n",
    }
    gateway = Gateway(content=write_files(tmp_path, files), settings=Settings(no_code_mode=True))
    with client_of(gateway) as client:
        sidebar = client.get("/index.html").text.partition('class="sidebar"')[2]
    titles = re.findall(r">([^<>]+)</a>", sidebar.partition("For agents")[0])
    assert titles == ["Home", "A small mizzen", "V2", "Two masts", "V1"]
