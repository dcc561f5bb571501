"""The fields of the index."""

from tantivy import Schema, SchemaBuilder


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
