"""The list: signing up, confirming and leaving.

Anyone can sign up any address, so a sign-up never changes another. Each is a row of its own,
and only the link that was mailed for it puts it on the list.
"""

import hashlib
import math
import sqlite3
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from fanlight.capabilities import RateLimited

from .database import Database, Transaction
from .form import Details

HOUR = 3600
DAY = 24 * HOUR
LINK_SECONDS = 72 * HOUR
QUIET_SECONDS = 30 * DAY


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@dataclass(frozen=True)
class Signup:
    id: int
    email: str
    details: Details
    base_url: str
    signed_up_at: float
    confirmed_at: float | None

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> Self:
        details = Details.model_validate_json(row["details"])
        times = row["signed_up_at"], row["confirmed_at"]
        return cls(row["id"], row["email"], details, row["base_url"], *times)


class SignupStatus(NamedTuple):
    """What has become of the address that a mail went to."""

    is_listed: bool
    is_confirmed: bool
    """Whether it is on the list by this mail's own sign-up."""
    has_left: bool


class Signups:
    """Adds, confirms and removes sign-ups."""

    def __init__(self, database: Database, daily_cap: int) -> None:
        self._database = database
        self._daily_cap = daily_cap

    def add(self, email: str, details: Details, base_url: str) -> None:
        """Store a sign-up, which queues its mail."""
        address, text = digest(email.lower()), details.model_dump_json()
        with self._database.transaction() as db:
            self._count_call(db)
            if _has_left(db, address):
                return
            _drop_superseded(db, address)
            if not _is_repeat(db, address, text):
                db.run(
                    """INSERT INTO signups (address, email, details, base_url, signed_up_at, due_at)
                    VALUES (:address, :email, :details, :base_url, :now, :now)""",
                    address=address,
                    email=email,
                    details=text,
                    base_url=base_url,
                )

    def unconfirmed(self, token: str) -> Signup | None:
        """Return the sign-up that a confirmation link would confirm."""
        with self._database.transaction() as db:
            return _unconfirmed(db, token)

    def confirm(self, token: str) -> bool:
        """Put a sign-up on the list, in place of any earlier one for its address."""
        with self._database.transaction() as db:
            if not (signup := _unconfirmed(db, token)):
                return False
            db.run(
                "DELETE FROM signups WHERE address = :address AND id < :id",
                address=digest(signup.email.lower()),
                id=signup.id,
            )
            db.run(
                "UPDATE signups SET confirmed_at = :now, due_at = NULL, expires_at = NULL "
                "WHERE id = :id",
                id=signup.id,
            )
            return True

    def status(self, link: Literal["confirm", "unsubscribe"], token: str) -> SignupStatus | None:
        """Return the state of a link's address, or None if no remembered mail had the link."""
        sql = f"""SELECT
            EXISTS (SELECT 1 FROM signups WHERE address = mails.address AND confirmed_at NOT NULL),
            EXISTS (SELECT 1 FROM signups WHERE id = signup_id AND confirmed_at NOT NULL),
            unsubscribed_at NOT NULL
                AND NOT EXISTS (SELECT 1 FROM signups WHERE address = mails.address)
            FROM mails WHERE {link}_digest = :digest"""
        with self._database.transaction() as db:
            row = db.run(sql, digest=digest(token)).fetchone()
        return SignupStatus(*map(bool, row)) if row else None

    def unsubscribe(self, token: str) -> bool:
        """Erase everything about an address but its digest, which keeps mail away for a while."""
        with self._database.transaction() as db:
            if not (address := _mailed_address(db, token)):
                return False
            db.run("DELETE FROM signups WHERE address = :address", address=address)
            db.run(
                "UPDATE mails SET unsubscribed_at = :now WHERE address = :address", address=address
            )
            return True

    def _count_call(self, db: Transaction) -> None:
        """Count a call against the day's cap. All count, or the cap would show who is known."""
        db.run(f"DELETE FROM calls WHERE called_at <= :now - {DAY}")
        calls, oldest = db.run("SELECT count(*), min(called_at) FROM calls").fetchone()
        if calls >= self._daily_cap:
            wait = math.ceil(oldest + DAY - db.now)
            raise RateLimited(
                f"The list has taken all its sign-ups for today. Try again in {wait} s.",
                retry_after=wait,
            )
        db.run("INSERT INTO calls VALUES (:now)")


def confirmed(database: Database) -> list[Signup]:
    """Return the confirmed sign-ups, oldest first."""
    sql = "SELECT * FROM signups WHERE confirmed_at NOT NULL ORDER BY confirmed_at"
    with database.transaction() as db:
        rows = db.run(sql).fetchall()
    return [Signup.from_row(row) for row in rows]


def _has_left(db: Transaction, address: str) -> bool:
    sql = f"""SELECT 1 FROM mails
        WHERE address = :address AND unsubscribed_at > :now - {QUIET_SECONDS}"""
    return bool(db.value(sql, address=address))


def _drop_superseded(db: Transaction, address: str) -> None:
    """Drop an address's waiting sign-ups between its first and its latest, so none pile up."""
    db.run(
        """DELETE FROM signups
        WHERE address = :address AND due_at NOT NULL
        AND id > (SELECT min(id) FROM signups WHERE address = :address AND confirmed_at IS NULL)
        AND id NOT IN (SELECT signup_id FROM mails WHERE address = :address)""",
        address=address,
    )


def _is_repeat(db: Transaction, address: str, details: str) -> bool:
    """Return whether the address's latest sign-up says the same, and is waiting or from today."""
    sql = f"""SELECT details = :details AND (due_at NOT NULL OR signed_up_at > :now - {DAY})
        FROM signups WHERE address = :address ORDER BY id DESC"""
    return bool(db.value(sql, address=address, details=details))


def _unconfirmed(db: Transaction, token: str) -> Signup | None:
    row = db.run(
        f"""SELECT signups.* FROM mails JOIN signups ON signups.id = signup_id
        WHERE confirm_digest = :digest AND sent_at > :now - {LINK_SECONDS}
        AND confirmed_at IS NULL""",
        digest=digest(token),
    ).fetchone()
    return Signup.from_row(row) if row else None


def _mailed_address(db: Transaction, token: str) -> str | None:
    sql = "SELECT address FROM mails WHERE unsubscribe_digest = :digest"
    address: str | None = db.value(sql, digest=digest(token))
    return address
