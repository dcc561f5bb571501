"""REST, the OpenAPI document and UTCP manual that describe it, and the caller's side."""
