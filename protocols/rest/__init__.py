"""REST at `/api/<name>`, the OpenAPI document that describes it, and the caller's side."""
