from fanlight.content.sources.layouts import find_docs

KILN = {
    "antora.yml": "name: kiln\nversion: ~\nnav: [modules/ROOT/nav.adoc]\n"
    "asciidoc: {attributes: {peak: 900, cone: 06@}}",
    "antora-playbook.yml": "asciidoc: {attributes: {public: ''}}",
    "README.md": "Walrus",
    "modules/ROOT/nav.adoc": "* xref:zinc.adoc[Zinc first]\n* Firing it\n"
    "** xref:fire:start.adoc[]\n////\n* xref:gone.adoc[]\n////\n* xref:alum.adoc[]",
    "modules/ROOT/pages/index.adoc": "= Kiln\n:peak: 1\n:cone: 10\n\n{peak} {cone}\n"
    "ifndef::public[Walrus]\n\ninclude::fire:partial$heat.adoc[]\n\nimage::fire:a.png[]\n\n"
    "xref:fire:start.adoc[] xref:fire:start.adoc#_warm_up[] xref:wheel::spin.adoc[Spin]",
    "modules/ROOT/pages/alum.adoc": "= Alum\n:page-aliases: old.adoc",
    "modules/ROOT/pages/zinc.adoc": "= Zinc",
    "modules/ROOT/pages/_hidden.adoc": "Walrus",
    "modules/fire/pages/start.adoc": "= Start\n\n== Warm up",
    "modules/fire/partials/heat.adoc": "It is hot.",
    "modules/fire/partials/unused.adoc": "Walrus",
    "modules/fire/images/a.png": "A",
}


def test_a_component_has_antoras_routes_references_and_attributes(load):
    site = load(KILN, site_url="https://kiln.example/kiln")
    assert [page.route_path for page in site.pages] == ["/", "/alum", "/fire/start", "/zinc"]
    assert site.find("/").text.split("\n\n")[1:] == [
        "900 10",
        "It is hot.",
        "![a](../../fire/images/a.png)",
        "[Start](../../fire/pages/start.adoc) "
        "[Warm up](../../fire/pages/start.adoc#warm-up) Spin\n",
    ]
    assert site.search("walrus") == []
    assert site.find("/old").title == "Alum"
    assert site.find("/fire/start").published_url == "https://kiln.example/kiln/fire/start.html"


def test_the_navigation_files_give_the_order_and_the_titles(load):
    snapshot = load(KILN).snapshot
    pages = sorted(snapshot.pages, key=lambda page: page.position)
    assert [page.label for page in pages] == ["Kiln", "Zinc first", "Start", "Alum"]
    assert snapshot.sections()["/fire"].title == "Firing it"


def test_a_reference_leads_into_another_component(load):
    files = {f"kiln/{path}": text for path, text in KILN.items()}
    files |= {"wheel/antora.yml": "name: wheel", "wheel/modules/ROOT/pages/spin.adoc": "= Spin"}
    assert load(files).links("/kiln")["wheel/modules/ROOT/pages/spin.adoc"] == "link"


def test_a_repository_is_served_from_its_component(options_for):
    files = {f"manual/en/{path}": text for path, text in KILN.items()} | {"docs/a.md": ""}
    assert find_docs(options_for(files).docs) == "manual/en"
