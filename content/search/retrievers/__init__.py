"""Full-text search engines, behind the interface in `base`."""
