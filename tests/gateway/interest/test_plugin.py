import asyncio
import subprocess
import sys

import httpx
import pytest
from mcp import Client
from pydantic import ValidationError

from fanlight.capabilities import Failure, UnknownCapability
from fanlight.capabilities.errors import SetupError
from fanlight.gateway import Gateway, Settings
from fanlight.gateway.interest import join_interest
from support.paths import write_files
from support.servers import serve, serve_app
from support.waiting import eventually, wait_until

from .driver import ADA, CONSENT, SENDER, URL, build, export, query, rows_of

FORM = {"email": ADA, "consent": CONSENT}


async def test_a_person_signs_up_through_mcp_and_confirms(smtp, database):
    with serve_app(build(smtp.url, database)) as url:
        async with Client(f"{url}/mcp") as client:
            result = await client.call_tool("joinInterest", FORM)
        assert result.structured_content["status"] == "received"

        [mail] = await eventually(lambda: smtp.to(ADA))
        assert httpx.post(mail.links[0].replace(URL, url)).status_code == 200
    assert [row["email"] for row in rows_of(export("--database", database))] == [ADA]


async def test_the_same_call_from_a_program_gets_unknown_tool(smtp, database):
    code = f"return await tools.joinInterest({{email: '{ADA}', consent: {{contact: true}}}})"
    async with build(smtp.url, database, {"no_code_mode": False}) as gateway:
        with pytest.raises(Failure) as caught:
            await gateway.call("execute", {"code": code})
    assert caught.value.to_json()["kind"] == "UnknownTool"
    assert query(database, "SELECT * FROM signups") == []


async def test_an_acknowledged_entry_survives_a_kill_in_the_middle_of_its_mail(
    smtp, start, tmp_path
):
    reached = []
    smtp.on_recipient = lambda address: reached.append(address) or asyncio.Future()
    settings = f"""
        public-url = "{URL}"
        no-code-mode = true
        [interest]
        sender = "{SENDER}"
        database = "list.sqlite3"
    """
    write_files(tmp_path, {"fanlight.toml": settings})
    with serve(cwd=tmp_path, env={"FANLIGHT_INTEREST_SMTP_URL": smtp.url}) as server:
        assert httpx.post(f"{server.url}/api/joinInterest", json=FORM).status_code == 200
        wait_until(lambda: reached)
        server.process.kill()

    smtp.on_recipient = None
    async with start() as site:
        await site.http.post((await site.mail()).links[0])
        assert site.listed() == [(ADA,)]


async def test_it_is_off_by_default():
    async with Gateway(settings=Settings(no_code_mode=True)) as gateway:
        with pytest.raises(UnknownCapability):
            await gateway.call("joinInterest", FORM)


def test_its_settings_load_none_of_its_machinery():
    code = """if True:
        import sys, fanlight.gateway.settings, fanlight.gateway.interest.settings
        print({"aiosmtplib", "email_validator", "jinja2", "sqlite3"} & sys.modules.keys())"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"public_url": None}, "needs --public-url"), ({"private": True}, "with --private")],
)
async def test_a_gateway_whose_links_could_not_work_does_not_open(smtp, database, settings, cause):
    gateway = build(smtp.url, database, settings)
    with pytest.raises(SetupError, match=cause):
        await gateway.__aenter__()
    assert not database.exists()


@pytest.mark.parametrize(
    "mistake",
    [
        {"smtp_url": "mail.example"},
        {"smtp_url": "https://user:s3cret@mail.example"},
        {"smtp_url": "smtp://user:s3cret/x@mail.example"},
        {"smtp_url": "smtp://user:[s3cret]@mail.example"},
        {"smtp_url": "smtp://s3cret@mail.example"},
        {"smtp_url": "smtp://mail.example?tls=1"},
        {"sender": "shop"},
        {"sender": "a@shop.example, b@shop.example"},
        {"sender": "Shop\r\nBcc <a@shop.example>"},
        {"title": "Shop\nBcc: a@shop.example"},
        {"daily_cap": 0},
    ],
    ids=str,
)
def test_a_bad_setting_is_named_and_no_password_is_shown(mistake):
    with pytest.raises(ValidationError) as caught:
        join_interest(**{"smtp_url": "smtp://mail.example", "sender": SENDER} | mistake)
    assert [error["loc"] for error in caught.value.errors()] == [tuple(mistake)]
    assert "s3cret" not in str(caught.value)
