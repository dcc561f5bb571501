"""What a person fills in, and what makes it acceptable."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StrictBool

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def _address(text: str) -> str:
    """Check one bare address, and return it in the ASCII form that every mail server takes."""
    from email_validator import validate_email  # It is in an extra, which may be missing.

    # A test environment admits .test domains and makes no DNS query.
    checked = validate_email(text.strip(" "), allow_smtputf8=False, test_environment=True)
    # Mail software decodes "=?...?=" in a header, which would let any text in.
    if checked.ascii_email is None or "=?" in checked.ascii_email:
        raise ValueError('An address cannot contain "=?"')
    return checked.ascii_email


def _plain(text: str) -> str:
    """Refuse control characters, which are commands in the terminal that shows an export."""
    if _CONTROL.search(text):
        raise ValueError("Leave out control characters other than tabs and line breaks")
    return text


def _given(consent: object) -> object:
    """Refuse anything but true. `Literal[True]` alone would take a 1 for consent."""
    if consent is not True:
        raise ValueError("It must be true. Sign up only a person who agrees to be contacted")
    return consent


Email = Annotated[
    str, Field(max_length=254, json_schema_extra={"format": "email"}), AfterValidator(_address)
]
Line = Annotated[str, Field(max_length=200), AfterValidator(_plain)]
Paragraph = Annotated[str, Field(max_length=2000), AfterValidator(_plain)]
Answers = Annotated[dict[Line, Paragraph], Field(max_length=20)]


class Consent(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    contact: Annotated[Literal[True], BeforeValidator(_given)]
    """The person agrees to be contacted at this address."""
    share: StrictBool = False
    """The person agrees that their details may be shared with others."""


class Details(BaseModel):
    """All that is kept with an address. Its JSON is part of the stored format."""

    consent: Consent
    name: str | None
    answers: dict[str, str]
