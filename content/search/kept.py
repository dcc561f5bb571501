"""Keep what searches work out about a catalog's pages, for as long as the catalog is served."""

from collections.abc import Callable
from typing import TypeVar
from weakref import WeakKeyDictionary, proxy

from ..pages.catalog import Catalog

T = TypeVar("T")


def per_catalog(make: Callable[[Catalog], T]) -> Callable[[Catalog], T]:
    """Make one thing for each catalog. It gets a weak reference, so that it keeps no file open."""
    known: WeakKeyDictionary[Catalog, T] = WeakKeyDictionary()

    def kept(catalog: Catalog) -> T:
        if (found := known.get(catalog)) is None:
            found = known[catalog] = make(proxy(catalog))
        return found

    return kept
