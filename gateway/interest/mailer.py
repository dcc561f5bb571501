"""Carry mail from the outbox to the SMTP server, in the background.

A call only stores its sign-up, so it neither waits for the server nor fails with it.
"""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from aiosmtplib import SMTP, SMTPDataError, SMTPException, SMTPRecipientRefused
from pydantic import SecretStr

from fanlight.capabilities import Busy

from .mail import MailIdentity
from .outbox import Outbox
from .signups import HOUR, Signup
from .smtp import connect, describe

logger = logging.getLogger("fanlight.interest")

# Retries, and sign-ups that another replica left, are found by looking.
POLL_SECONDS = 1
LONGEST_PAUSE_SECONDS = 30
# At shutdown: how long new mails are still started, and when one in progress is cut off.
LAST_CALL_SECONDS = 2
CUT_OFF_SECONDS = 5


class Mailer:
    """Sends what is due in the outbox."""

    def __init__(self, outbox: Outbox, identity: MailIdentity, smtp_url: SecretStr) -> None:
        self._outbox = outbox
        self._identity = identity
        self._smtp_url = smtp_url
        self._loop = asyncio.get_running_loop()
        self._woken = asyncio.Event()
        self._closes_at = math.inf
        self._tidies_at = -math.inf

    def wake(self) -> None:
        """Look in the outbox now. Any thread may call this."""
        self._loop.call_soon_threadsafe(self._woken.set)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Send mail during the block, and once more at its end, for a command's own mail."""
        task = asyncio.create_task(self._run())
        try:
            yield
        finally:
            self._closes_at = time.monotonic() + LAST_CALL_SECONDS
            self._woken.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(task, CUT_OFF_SECONDS)

    async def _run(self) -> None:
        pause = POLL_SECONDS
        while True:
            self._woken.clear()
            is_last = self._closes_at < math.inf
            went_well = await self._round()
            if is_last:
                return
            pause = POLL_SECONDS if went_well else min(pause * 2, LONGEST_PAUSE_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._woken.wait()

    async def _round(self) -> bool:
        try:
            with self._outbox.turn() as is_ours:
                if is_ours:
                    await self._empty_outbox()
        except (SMTPException, OSError) as error:
            logger.warning("Mail cannot be sent, and stays queued. %s.", describe(error))
        except Busy:
            pass  # The database has logged the cause.
        except Exception:
            logger.exception("Mail cannot be sent, and stays queued.")
        else:
            return True
        return False

    async def _empty_outbox(self) -> None:
        if time.monotonic() >= self._tidies_at:
            await asyncio.to_thread(self._outbox.forget_old_mail)
            self._tidies_at = time.monotonic() + HOUR
        while time.monotonic() < self._closes_at:
            if not (signup := await asyncio.to_thread(self._outbox.next)):
                return
            async with connect(self._smtp_url, self._identity.domain) as smtp:
                await self._deliver(smtp, signup)

    async def _deliver(self, smtp: SMTP, signup: Signup) -> None:
        await smtp.mail(self._identity.address)
        tokens = None
        try:
            await smtp.rcpt(signup.email)
            if tokens := await asyncio.to_thread(self._outbox.issue, signup):
                await smtp.data(self._identity.confirmation(signup.email, signup.base_url, tokens))
                await asyncio.to_thread(self._outbox.sent, signup)
        except (SMTPRecipientRefused, SMTPDataError) as error:
            if tokens:
                await asyncio.to_thread(self._outbox.retract, tokens)
            await asyncio.to_thread(self._outbox.refused, signup, for_good=error.code >= 500)
            logger.warning("The mail for sign-up %d was refused. %s.", signup.id, describe(error))
        except Exception:
            await asyncio.to_thread(self._outbox.interrupted, signup)
            raise
