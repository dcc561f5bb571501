"""Keep mail and IP addresses out of the callers' text that is stored."""

import re

ADDRESS = re.compile(
    r"(?<![\w.+-])[\w.+-]++@[A-Za-z][\w-]*+(?:\.[\w-]++)+|\b\d{1,3}(?:\.\d{1,3}){3}\b"
    r"|(?<![\w:])(?=[a-fA-F:]{0,30}\d)(?:[\da-fA-F]{0,4}:){3,7}[\da-fA-F]{1,4}\b"
)


def masked(text: str) -> str:
    return ADDRESS.sub("[address]", text)
