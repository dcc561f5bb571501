"""OpenAPI documents: their files and references, and their operations as pages."""
