"""A folder of Markdown as pages, a link graph and a search index, and the capabilities over them."""
