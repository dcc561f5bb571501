"""The fields of the index, and the key by which it knows a page."""

import hashlib

from tantivy import Schema, SchemaBuilder

from ..pages.page import Page


def _schema() -> Schema:
    builder = SchemaBuilder()
    builder.add_integer_field("key", indexed=True, fast=True)
    builder.add_integer_field("span", fast=True)
    builder.add_text_field("under", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("title", tokenizer_name="stems")
    builder.add_text_field("text", tokenizer_name="stems")
    builder.add_text_field("words", tokenizer_name="words", index_option="freq")
    return builder.build()


SCHEMA = _schema()


def key_of(page: Page) -> int:
    """A number that changes with anything that is indexed of the page."""
    identity = f"{page.route_path}\0{page.title}\0{page.language}\0{page.digest}".encode()
    return int.from_bytes(hashlib.sha256(identity).digest()[:7])
