import json
import sys

import pytest

from fanlight.capabilities.errors import SetupError
from fanlight.gateway.interest.export import as_csv
from fanlight.gateway.interest.form import Details
from fanlight.gateway.interest.signups import Signup
from support.paths import write_files

from .driver import ADA, CONSENT, export, rows_of

HEADER = "email,name,contact,share,answers,signed_up_at,confirmed_at\r\n"
APP = """
from fanlight.gateway import Gateway
from fanlight.gateway.interest import join_interest

gateway = Gateway(plugins=[join_interest(smtp_url={!r}, sender="a@b.c", database="list.sqlite3")])
"""


def exported(email=ADA, name=None, answers=None):
    details = Details(consent=CONSENT, name=name, answers=answers or {})
    [row] = rows_of(as_csv([Signup(1, email, details, "", 1, 2)]))
    return row


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t1", "\r1", " =1", "＝1"])
def test_a_formula_is_marked_as_text(name):
    assert exported(name=name)["name"] == f"'{name}"


def test_an_address_can_be_a_formula_too():
    assert exported(email="=1+1@example.com")["email"] == "'=1+1@example.com"


def test_other_text_comes_back_unchanged():
    text = 'Ada "A-L", 東京;\r\nline two'
    row = exported(name=text, answers={"=why": text})
    assert (row["name"], json.loads(row["answers"])) == (text, {"=why": text})


async def test_the_file_is_found_from_settings_or_from_an_app(site, tmp_path, monkeypatch):
    await site.enrol(name="Åda")
    await site.links("unconfirmed@example.com")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])

    write_files(tmp_path, {"interest_app.py": APP.format(site.smtp.url)})
    from_app = export("--app", "interest_app:gateway")
    assert from_app.startswith(f'{HEADER}"{ADA}","Åda","true","false","{{}}","20')
    assert len(rows_of(from_app)) == 1

    table = f"[interest]\nsmtp-url = '{site.smtp.url}'\nsender = 'a@b.c'"
    write_files(tmp_path, {"fanlight.toml": table})
    monkeypatch.setenv("FANLIGHT_INTEREST_DATABASE", "list.sqlite3")
    assert export() == from_app


def test_a_mistake_is_an_error_and_never_an_empty_list(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SetupError, match="joinInterest is not set up here"):
        export()
    with pytest.raises(SetupError, match=r"typo\.sqlite3: there is no such file"):
        export("--database", "typo.sqlite3")
    assert list(tmp_path.iterdir()) == []
