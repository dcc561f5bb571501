"""A gateway with `joinInterest`, and what a person and an operator can do with it."""

import csv
import io
import sqlite3
from contextlib import asynccontextmanager, closing, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import httpx

from fanlight.gateway import Gateway, Settings
from fanlight.gateway.cli.commands import run
from fanlight.gateway.interest import join_interest
from support.waiting import eventually

from .mail_server import MailServer

URL = "https://shop.example"
SENDER = "Shop <hello@shop.example>"
ADA = "ada@example.com"
CONSENT = {"contact": True}

_TIMES = {
    "signups": ("signed_up_at", "due_at", "expires_at", "confirmed_at"),
    "mails": ("sent_at", "unsubscribed_at"),
    "calls": ("called_at",),
}


def build(smtp_url, database, settings=None, **options):
    chosen = {"public_url": URL, "no_rate_limits": True, "no_code_mode": True} | (settings or {})
    plugin = join_interest(smtp_url=smtp_url, sender=SENDER, database=database, **options)
    return Gateway("shop", plugins=[plugin], settings=Settings(**chosen))


def export(*words):
    """What `fanlight interest export WORDS` writes."""
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "ascii")) as output:
        assert run(["interest", "export", *map(str, words)]) == 0
    return output.buffer.getvalue().decode()


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def query(database, script):
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        return [connection.execute(sql).fetchall() for sql in script.split(";")][-1]


@dataclass
class Site:
    http: httpx.AsyncClient
    smtp: MailServer
    database: Path

    async def join(self, email=ADA, **fields):
        return await self.http.post(
            "/api/joinInterest", json={"email": email, "consent": CONSENT} | fields
        )

    async def mail(self, email=ADA, number=1):
        await eventually(lambda: len(self.smtp.to(email)) >= number)
        return self.smtp.to(email)[number - 1]

    async def links(self, email=ADA, **fields):
        """Sign up, and return the confirmation and unsubscribe links of the mail that follows."""
        number = len(self.smtp.to(email)) + 1
        assert (await self.join(email, **fields)).status_code == 200
        mail = await self.mail(email, number)
        await self.recorded(email)
        return mail.links

    async def enrol(self, email=ADA, **fields):
        confirm, unsubscribe = await self.links(email, **fields)
        assert (await self.http.post(confirm)).status_code == 200
        return unsubscribe

    async def recorded(self, email):
        sql = f"SELECT due_at IS NULL FROM signups WHERE email = '{email}' ORDER BY id DESC"
        await eventually(lambda: query(self.database, sql)[0][0])

    async def settle(self):
        """Mail goes in order, so once a new address has its mail, all that could go has gone."""
        await self.links(f"{uuid4().hex}@example.com")

    def age(self, hours):
        """Move everything that is stored this far into the past."""
        updates = (
            f"UPDATE {table} SET " + ", ".join(f"{c} = {c} - {hours * 3600}" for c in columns)
            for table, columns in _TIMES.items()
        )
        query(self.database, ";".join(updates))

    def listed(self, *columns):
        rows = rows_of(export("--database", self.database))
        return [tuple(row[column] for column in columns or ["email"]) for row in rows]

    def holds(self, text):
        """Whether the text is in the bytes of any file, between two transactions."""
        with closing(sqlite3.connect(self.database, timeout=30)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            files = self.database.parent.iterdir()
            return any(text.encode() in file.read_bytes() for file in files)


@asynccontextmanager
async def open_list(smtp, database, smtp_url=None, **options):
    async with build(smtp_url or smtp.url, database, **options) as gateway:
        transport = httpx.ASGITransport(gateway)
        async with httpx.AsyncClient(transport=transport, base_url=URL) as http:
            yield Site(http, smtp, database)
