import pytest

from fanlight.capabilities import InvalidInput
from fanlight.gateway.interest.capability import join

from .driver import ADA, CONSENT


def parse(**fields):
    return join.input.parse({"email": ADA, "consent": CONSENT} | fields)


def faults(**fields):
    with pytest.raises(InvalidInput) as caught:
        parse(**fields)
    return [issue["path"] for issue in caught.value.issues]


@pytest.mark.parametrize(
    "email",
    [
        "",
        "ada",
        "ada@localhost",
        "ada@[127.0.0.1]",
        "ada@example.com\n",
        "ada@example.com\r\nBcc: eve@example.com",
        "ada@example.com, eve@example.com",
        "Buy now <ada@example.com>",
        '"buy now"@example.com',
        "ada(buy now)@example.com",
        "=?utf-8?q?=0D=0ABcc=3A_eve?=@example.com",
        "adä@example.com",
        "a" * 250 + "@example.com",
    ],
    ids=lambda email: ascii(email[:45]),
)
def test_anything_but_one_bare_address_is_refused(email):
    assert faults(email=email) == ["email"]


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        (" Ada.L+list@EXAMPLE.com ", "Ada.L+list@example.com"),
        ("o'brien@shop.test", "o'brien@shop.test"),
        ("ada@bücher.example.com", "ada@xn--bcher-kva.example.com"),
    ],
)
def test_an_address_is_kept_in_the_form_that_mail_servers_take(given, kept):
    assert parse(email=given)["email"] == kept


@pytest.mark.parametrize("contact", [False, None, "true", 1])
def test_consent_to_contact_must_be_true(contact):
    assert faults(consent={"contact": contact}) == ["consent.contact"]


def test_consent_to_share_is_never_guessed():
    assert parse()["consent"].share is False
    assert faults(consent={"contact": True, "share": "yes"}) == ["consent.share"]
    assert faults(consent={"contact": True, "shared": True}) == ["consent.shared"]
    assert faults(consent={}) == ["consent.contact"]


def test_text_is_bounded_and_holds_no_terminal_commands():
    assert faults(name="a" * 201) == ["name"]
    assert faults(name="\x1b[2J") == ["name"]
    assert faults(answers={"why": "a" * 2001}) == ["answers.why"]
    assert faults(answers={"why": "\x00"}) == ["answers.why"]
    assert faults(answers={str(n): "" for n in range(21)}) == ["answers"]
