"""UTCP manuals and OpenAPI documents, and the calls that they describe."""
