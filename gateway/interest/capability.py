"""The `joinInterest` contract, and its handler."""

from typing import Literal

from pydantic import BaseModel

from fanlight.capabilities import Context, contract, inject

from .form import Answers, Consent, Details, Email, Line
from .mailer import Mailer
from .signups import Signups


class Receipt(BaseModel):
    """The same for every address, so that it tells nobody who is on the list."""

    status: Literal["received"]
    message: str


RECEIPT = Receipt(
    status="received",
    message=(
        "To finish, the owner of the address must open the confirmation email and confirm "
        "within 72 hours. An address gets at most one such email a day."
    ),
)


@contract(name="joinInterest", idempotent=True, open_world=True, sandbox=False, limit="5/minute")
def join(
    email: Email, consent: Consent, name: Line | None = None, answers: Answers | None = None
) -> Receipt:
    """Put a person on the interest list. Call it only when they have asked to join.

    They get an email with a link, and are on the list once they confirm there.

    Args:
        email: The person's own email address.
        consent: What the person has agreed to. Ask them; do not assume it.
        name: The person's name.
        answers: Anything else that they want to say, as text keyed by the question.
    """
    raise NotImplementedError


@join.implement
def sign_up(
    email: str,
    consent: Consent,
    name: str | None = None,
    answers: dict[str, str] | None = None,
    *,
    signups: Signups = inject(),
    mailer: Mailer = inject(),
    context: Context = inject(),
) -> Receipt:
    details = Details(consent=consent, name=name, answers=answers or {})
    signups.add(email, details, context.base_url)
    mailer.wake()
    return RECEIPT
