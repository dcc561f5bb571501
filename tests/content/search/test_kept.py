"""What searches keep reaches no other catalog or address, and keeps no catalog alive."""

import weakref

from fanlight.content.search.answers import choose_quotes
from fanlight.content.search.kept import per_catalog
from fanlight.content.search.ranking import rank

KILN = {"kiln.md": "# Kiln\n\nFire the kiln after the [glaze](glaze.md)."}
GLAZE = {"glaze.md": "# Glaze\n\nDip it."}


def quoted(snapshot, base_url):
    ranking = rank(snapshot, snapshot.scopes.of_query("kiln"), "kiln", 1)
    return choose_quotes(ranking, base_url, 1000)[0].cited


def test_a_quote_has_the_links_of_its_own_catalog_and_address(snapshot_of):
    both, alone = snapshot_of(KILN | GLAZE), snapshot_of(KILN)
    assert "(http://a/glaze)" in quoted(both, "http://a")
    assert "(http://b/glaze)" in quoted(both, "http://b")
    assert "(glaze.md)" in quoted(alone, "http://a")


def test_what_is_kept_goes_with_its_catalog():
    class Thing:
        def __init__(self, catalog=None):
            self.catalog = catalog

    catalog, thing_of = Thing(), per_catalog(Thing)
    kept = weakref.ref(thing_of(catalog))
    assert thing_of(catalog) is kept()
    del catalog
    assert kept() is None
