import asyncio
import threading

import pytest

from fanlight.gateway.interest import mailer
from support.waiting import eventually

from .driver import ADA, query

BOB = "bob@example.com"


def refuse(reply, only=ADA):
    async def on_recipient(address):
        return reply if address == only else None

    return on_recipient


async def test_a_long_outage_loses_nothing_and_the_72_hours_start_with_the_mail(site, caplog):
    site.smtp.stop()
    assert (await site.join()).status_code == 200
    site.age(60 * 24)
    caplog.clear()
    await eventually(lambda: caplog.text.count("stays queued") >= 2)

    site.smtp.start()
    confirm, _ = (await site.mail()).links
    site.age(71)
    assert (await site.http.post(confirm)).status_code == 200


async def test_a_backlog_is_sent_no_faster_than_the_daily_cap(start, smtp):
    smtp.stop()
    async with start(daily_cap=1) as site:
        await site.join()
        site.age(25)
        await site.join(BOB)
        smtp.start()
        await site.mail()
    assert smtp.to(BOB) == []  # Closing made a last round.
    async with start(daily_cap=1) as site:
        site.age(25)
        await site.mail(BOB)


@pytest.mark.parametrize("reply", ["451 4.7.1 Greylisted", "550 5.7.1 Relaying denied"])
async def test_a_refused_mail_holds_up_no_other_and_is_tried_again(site, caplog, reply):
    site.smtp.on_recipient = refuse(f"{reply} for {ADA}")
    await site.join()
    await site.settle()
    assert f"SMTPRecipientRefused: {reply[:9]}." in caplog.text
    assert ADA not in caplog.text

    site.smtp.on_recipient = None
    site.age(1)
    await site.mail()


@pytest.mark.parametrize(("reply", "days"), [("450 Later", 30), ("550 No such user", 3)])
async def test_an_address_that_is_always_refused_expires(site, reply, days):
    site.smtp.on_recipient = refuse(reply)
    await site.join()
    await site.settle()
    site.age(days * 24 - 1)
    await site.settle()
    assert site.holds(ADA)
    site.age(2)
    await eventually(lambda: not site.holds(ADA))


async def test_a_refused_body_does_not_count_as_the_mail_of_the_day(site):
    refusals = ["451 Busy"] * 3

    async def on_data(mail, transport):
        return refusals.pop() if refusals else None

    site.smtp.on_data = on_data
    await site.join()
    await eventually(lambda: site.age(0.01) or site.smtp.to(ADA))
    assert refusals == []


async def test_a_mail_of_unknown_fate_gets_one_more_try_and_both_links_are_good(site):
    cut_off = []

    async def on_data(mail, transport):
        if mail.recipients == [ADA]:
            cut_off.append(mail)
            transport.abort()

    site.smtp.on_data = on_data
    await site.join()
    await eventually(lambda: len(cut_off) == 2)
    await site.settle()
    assert [(await site.http.get(mail.links[0])).status_code for mail in cut_off] == [200, 200]
    assert [(await site.http.post(mail.links[0])).status_code for mail in cut_off] == [200, 410]


async def test_confirming_before_the_server_has_answered_is_kept_for_good(site):
    answer, seen = threading.Event(), []

    async def on_data(mail, transport):
        seen.append(mail)
        await eventually(answer.is_set)

    site.smtp.on_data = on_data
    await site.join()
    await eventually(lambda: seen)
    assert (await site.http.post(seen[0].links[0])).status_code == 200
    answer.set()
    await site.settle()
    site.age(100)
    await site.settle()
    assert site.listed() == [(ADA,)]


async def test_replicas_send_each_mail_once_and_honour_each_others_links(start, smtp):
    async def slowly(address):
        await asyncio.sleep(0.03)  # Longer than the others take to look again.

    smtp.on_recipient = slowly
    emails = [f"person{n}@example.com" for n in range(8)]
    async with start() as one, start() as two, start() as three:
        await asyncio.gather(*(site.join(email) for email in emails for site in (one, two)))
        await eventually(lambda: len(smtp.mails) >= len(emails))
        assert (await three.http.post(smtp.mails[0].links[0])).status_code == 200
    assert sorted(mail.recipients[0] for mail in smtp.mails) == emails


async def test_a_gateway_that_closes_at_once_still_sends_its_mail(start, smtp, monkeypatch):
    monkeypatch.setattr(mailer, "LAST_CALL_SECONDS", 30)
    monkeypatch.setattr(mailer, "CUT_OFF_SECONDS", 30)
    async with start() as site:
        await site.join()
    assert len(smtp.to(ADA)) == 1


async def test_a_hung_server_delays_neither_the_reply_nor_shutdown(start, smtp, monkeypatch):
    monkeypatch.setattr(mailer, "CUT_OFF_SECONDS", 0.05)
    smtp.on_recipient = lambda address: asyncio.Future()
    async with start() as site:
        assert (await site.join()).status_code == 200
    assert query(site.database, "SELECT email FROM signups WHERE due_at NOT NULL") == [(ADA,)]
