"""The paths of discovery's own documents."""

import re

from fanlight.capabilities.features import manifest
from fanlight.capabilities.features.manifest import OWN_PREFIX, WELL_KNOWN

RESOURCE_METADATA = manifest.RESOURCE_METADATA
SIGN_IN, SIGN_OUT = manifest.SIGN_IN_PATH, manifest.SIGN_OUT_PATH
AI_CATALOG = f"{WELL_KNOWN}ai-catalog.json"
API_CATALOG = f"{WELL_KNOWN}api-catalog"
SKILLS = f"{WELL_KNOWN}agent-skills"
GUIDE = "/llms.txt"
FULL_TEXT = "/llms-full.txt"
AUTH = "/auth.md"
ROBOTS = "/robots.txt"
SITEMAP = "/sitemap.xml"
SEARCH = f"{OWN_PREFIX}search"
PLAYGROUND = f"{OWN_PREFIX}playground"
PLAYGROUND_LIST = f"{PLAYGROUND}/capabilities"
INSIGHTS = f"{OWN_PREFIX}insights"
WIDGET = f"{OWN_PREFIX}widget.js"
CALLER = f"{OWN_PREFIX}caller"
"""Says who is signed in. A page cannot, since callers with the same scopes share its copy."""
STATIC = f"{OWN_PREFIX}static"

INDEX_PART = re.compile(r"(?P<folder>.*)/llms(?:-(?P<part>[1-9][0-9]{0,8}))?\.txt")
PLAYGROUND_FORM = re.compile(rf"{PLAYGROUND_LIST}/[^/]+")
SITEMAP_PART = re.compile(r"/sitemap-(?P<part>[1-9][0-9]{0,8})\.xml")
