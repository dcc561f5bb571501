"""Where REST and its descriptions are."""

API = "/api/"
OPENAPI = "/openapi.json"
UTCP = "/utcp"
