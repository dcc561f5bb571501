"""Published sites as a source: a polite crawl, whose pages are kept in the cache."""
