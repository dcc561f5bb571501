"""Search by meaning. Only `embedder` can be imported without the `semantic` extra."""
