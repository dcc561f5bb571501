"""Which sign-up's mail may go next, and what became of each attempt."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from filelock import FileLock, Timeout

from .database import Database
from .signups import DAY, HOUR, LINK_SECONDS, QUIET_SECONDS, Signup, digest

_NEXT = f"""
    WITH today AS NOT MATERIALIZED (SELECT * FROM mails WHERE sent_at > :now - {DAY})
    SELECT * FROM signups AS this
    WHERE due_at <= :now
    AND (SELECT count(*) FROM today) < :daily_cap
    -- An address's sign-ups go in order, one a day.
    AND NOT EXISTS (
        SELECT 1 FROM signups WHERE address = this.address AND id < this.id AND due_at NOT NULL
    )
    AND NOT EXISTS (SELECT 1 FROM today WHERE address = this.address AND signup_id != this.id)
    -- A mail that was cut off may or may not have arrived. It gets one more try that day.
    AND (SELECT count(*) FROM today WHERE address = this.address) < 2
    ORDER BY due_at LIMIT 1"""


class LinkTokens(NamedTuple):
    """The secrets in one mail's links. Only their digests are stored."""

    confirm: str
    unsubscribe: str


class Outbox:
    """Queues messages for a reader, who loses the oldest by falling behind."""

    def __init__(self, database: Database, daily_cap: int) -> None:
        self._database = database
        self._daily_cap = daily_cap
        self._lock = FileLock(f"{database.path}.lock")

    @contextmanager
    def turn(self) -> Iterator[bool]:
        """Give whether this replica may send now. The system frees a killed replica's lock."""
        try:
            held = self._lock.acquire(blocking=False)
        except Timeout:
            yield False
        else:
            with held:
                yield True

    def next(self) -> Signup | None:
        with self._database.transaction() as db:
            db.run("DELETE FROM signups WHERE expires_at <= :now")
            row = db.run(_NEXT, daily_cap=self._daily_cap).fetchone()
            return Signup.from_row(row) if row else None

    def issue(self, signup: Signup) -> LinkTokens | None:
        """Record a mail before it goes, so that its links work however the sending ends.

        There are no tokens for a sign-up that has just been withdrawn or confirmed.
        """
        tokens = LinkTokens(secrets.token_hex(20), secrets.token_hex(20))
        with self._database.transaction() as db:
            inserted = db.run(
                """INSERT INTO mails
                (confirm_digest, unsubscribe_digest, signup_id, address, sent_at)
                SELECT :confirm, :unsubscribe, id, address, :now FROM signups
                WHERE id = :id AND due_at NOT NULL""",
                confirm=digest(tokens.confirm),
                unsubscribe=digest(tokens.unsubscribe),
                id=signup.id,
            )
            return tokens if inserted.rowcount else None

    def retract(self, tokens: LinkTokens) -> None:
        """Forget a mail that certainly did not go."""
        with self._database.transaction() as db:
            sql = "DELETE FROM mails WHERE confirm_digest = :digest"
            db.run(sql, digest=digest(tokens.confirm))

    def sent(self, signup: Signup) -> None:
        self._update(signup, f"due_at = NULL, expires_at = :now + {LINK_SECONDS}")

    def interrupted(self, signup: Signup) -> None:
        """Go to the back of the queue, in case this mail is what upsets the server."""
        self._update(signup, "due_at = :now")

    def refused(self, signup: Signup, *, for_good: bool) -> None:
        """Put a refused mail off. Even a final refusal may come from a misconfigured server."""
        wait = HOUR if for_good else f"min(1 << min(refusals, 12), {HOUR})"
        patience = LINK_SECONDS if for_good else QUIET_SECONDS
        self._update(
            signup,
            f"""due_at = :now + {wait}, refusals = refusals + 1,
            expires_at = coalesce(expires_at, :now + {patience})""",
        )

    def forget_old_mail(self) -> None:
        """Delete old mails' records, except those that an unsubscribe link still needs."""
        with self._database.transaction() as db:
            db.run(
                f"""DELETE FROM mails
                WHERE coalesce(unsubscribed_at, sent_at) <= :now - {QUIET_SECONDS}
                AND address NOT IN (SELECT address FROM signups)"""
            )

    def _update(self, signup: Signup, changes: str) -> None:
        with self._database.transaction() as db:
            # A quick reader can confirm before the server's answer is recorded.
            db.run(f"UPDATE signups SET {changes} WHERE id = :id AND due_at NOT NULL", id=signup.id)
