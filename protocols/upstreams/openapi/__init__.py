"""OpenAPI and Swagger documents, read as UTCP manuals."""
