"""An index that is built once and served anywhere: from a folder, or from a search cluster."""
