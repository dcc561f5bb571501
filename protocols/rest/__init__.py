"""REST at `/api/<name>`, and the OpenAPI document that describes it."""
