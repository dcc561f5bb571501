import asyncio

from support.waiting import eventually

from .driver import ADA, query

SHARING = {"contact": True, "share": True}


async def test_opening_the_link_confirms_nothing_and_the_post_works_once(site):
    confirm, _ = await site.links()
    for method in ("GET", "HEAD", "GET"):
        assert (await site.http.request(method, confirm)).status_code == 200
    assert site.listed() == []

    replies = await asyncio.gather(*(site.http.post(confirm) for _ in range(4)))
    assert sorted(reply.status_code for reply in replies) == [200, 410, 410, 410]
    assert (await site.http.get(confirm)).status_code == 410
    assert site.listed() == [(ADA,)]


async def test_after_72_hours_the_link_is_dead_and_the_unconfirmed_entry_erased(site):
    await site.enrol("bob@example.com")
    confirm, _ = await site.links(name="Lovelace")
    site.age(71.9)
    assert (await site.http.get(confirm)).status_code == 200
    assert site.holds("Lovelace")

    site.age(0.2)
    assert (await site.http.post(confirm)).status_code == 410
    await eventually(lambda: not site.holds("Lovelace") and not site.holds(ADA))
    assert site.listed() == [("bob@example.com",)]


async def test_an_address_gets_one_mail_a_day_however_it_is_spelled(site):
    spellings = [ADA, "ADA@example.com", "ada@EXAMPLE.com", f" {ADA}"]
    await asyncio.gather(*(site.join(email, name=email) for email in spellings))
    await site.settle()
    site.age(23.9)
    await site.settle()
    assert [mail.recipients[0].lower() for mail in site.smtp.mails].count(ADA) == 1


async def test_a_repeat_brings_a_new_mail_only_when_it_is_made_a_day_later(site):
    await site.links()
    await site.join()
    site.age(24.1)
    await site.settle()
    assert len(site.smtp.to(ADA)) == 1

    await site.enrol()
    assert len(site.smtp.to(ADA)) == 2


async def test_a_link_confirms_what_it_was_sent_for_and_the_latest_change_comes_next_day(site):
    for name in ("first", "second", "third"):
        await site.join(name=name)
    await site.http.post((await site.mail()).links[0])
    assert site.listed("name") == [("first",)]

    site.age(24.1)
    await site.http.post((await site.mail(number=2)).links[0])
    assert site.listed("name") == [("third",)]
    assert not site.holds("second")


async def test_a_stranger_cannot_change_or_expire_a_confirmed_entry(site):
    await site.enrol(name="Ada")
    site.age(25)
    await site.links(name="Eve", consent=SHARING)
    assert site.listed("name", "share") == [("Ada", "false")]

    site.age(73)
    await eventually(lambda: query(site.database, "SELECT count(*) FROM signups") == [(1,)])
    assert site.listed("name", "share") == [("Ada", "false")]


async def test_an_older_link_cannot_undo_a_newer_confirmation(site):
    older, _ = await site.links(consent=SHARING)
    site.age(25)
    await site.enrol()
    assert (await site.http.post(older)).status_code == 410
    assert site.listed("share") == [("false",)]


async def test_neither_the_reply_nor_the_cap_tells_a_known_address_from_a_new_one(start):
    emails = [f"{state}@example.com" for state in ("pending", "confirmed", "left", "new")]
    async with start(daily_cap=7) as site:
        await site.links(emails[0])
        await site.enrol(emails[1])
        await site.http.post(await site.enrol(emails[2]))

        taken = [await site.join(email) for email in emails]
        assert {(reply.status_code, reply.text) for reply in taken} == {(200, taken[0].text)}
        refused = [await site.join(email) for email in [*emails, "newer@example.com"]]
        assert {(r.status_code, r.json()["_tag"]) for r in refused} == {(429, "RateLimited")}


async def test_the_cap_outlasts_a_restart_and_lifts_after_a_day(start):
    async with start(daily_cap=1) as site:
        await site.links()
    async with start(daily_cap=1) as site:
        site.age(23)
        refused = await site.join("bob@example.com")
        assert 3500 < refused.json()["retryAfter"] == int(refused.headers["retry-after"]) <= 3600
        site.age(1)
        await site.links("bob@example.com")


async def test_a_caller_gets_five_calls_a_minute(start):
    async with start(settings={"no_rate_limits": False}) as site:
        assert [(await site.join()).status_code for _ in range(6)] == [200] * 5 + [429]


async def test_unsubscribing_takes_a_post_and_erases_the_person(site):
    unsubscribe = await site.enrol(name="Lovelace")
    assert (await site.http.get(unsubscribe)).status_code == 200
    assert site.listed() == [(ADA,)]

    for _ in range(2):
        reply = await site.http.post(unsubscribe, data={"List-Unsubscribe": "One-Click"})
        assert reply.status_code == 200
    assert site.listed() == []
    assert not site.holds(ADA)
    assert not site.holds("Lovelace")


async def test_unsubscribing_kills_the_link_and_keeps_mail_away_for_30_days(site):
    confirm, unsubscribe = await site.links()
    await site.http.post(unsubscribe)
    assert (await site.http.post(confirm)).status_code == 410

    site.age(29 * 24)
    await site.join()
    await site.settle()
    assert len(site.smtp.to(ADA)) == 1
    site.age(25)
    await site.enrol()
    assert site.listed() == [(ADA,)]


async def test_a_year_on_only_members_are_remembered_and_their_links_still_work(start):
    async with start() as site:
        unsubscribe = await site.enrol()
        await site.http.post(await site.enrol("bob@example.com"))
        site.age(365 * 24)
    async with start() as site:
        await eventually(lambda: query(site.database, "SELECT count(*) FROM mails") == [(1,)])
        assert (await site.http.post(unsubscribe)).status_code == 200
        assert site.listed() == []
