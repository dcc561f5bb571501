import re

from .driver import ADA, SENDER, URL


async def test_the_mail_holds_none_of_the_callers_text(site):
    site.http.headers.update({"host": "evil.example", "x-forwarded-host": "evil.example"})
    await site.join(name="evil\r\nBcc: evil@example.com", answers={"evil": "https://evil.example"})
    mail = await site.mail()

    assert b"evil" not in mail.raw
    assert (mail.sender, mail.recipients) == ("hello@shop.example", [ADA])
    assert {name: mail.message[name] for name in ("From", "To", "Subject")} == {
        "From": SENDER,
        "To": ADA,
        "Subject": "Confirm your interest in shop.example",
    }
    assert [re.sub("[0-9a-f]{40}$", "", link) for link in mail.links] == [
        f"{URL}/-/interest/confirm?token=",
        f"{URL}/-/interest/unsubscribe?token=",
    ]


async def test_links_are_unbroken_in_the_raw_mail_and_offer_one_click_unsubscribing(site):
    confirm, unsubscribe = await site.links()
    lines = (await site.mail()).raw.decode("ascii").split("\r\n")
    assert confirm in lines
    assert f"List-Unsubscribe: <{unsubscribe}>" in lines
    assert "List-Unsubscribe-Post: List-Unsubscribe=One-Click" in lines


async def test_a_title_in_any_script_travels_as_ascii(start):
    async with start(title="Café 東京") as site:
        await site.enrol()
        mail = await site.mail()
    assert mail.raw.isascii()
    assert mail.message["Subject"] == "Confirm your interest in Café 東京"
    assert "Café 東京" in mail.message.get_content()
