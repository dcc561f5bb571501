"""Reach the mail server, and describe its failures without repeating secrets."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from urllib.parse import unquote, urlsplit

from aiosmtplib import SMTP, SMTPException, SMTPResponseException
from pydantic import SecretStr

TIMEOUT_SECONDS = 30


@asynccontextmanager
async def connect(smtp_url: SecretStr, own_name: str) -> AsyncIterator[SMTP]:
    url = urlsplit(smtp_url.get_secret_value())
    smtp = SMTP(
        hostname=url.hostname,
        port=url.port or (465 if url.scheme == "smtps" else 587 if url.username else 25),
        use_tls=url.scheme == "smtps",
        # None upgrades the connection if the server offers to.
        start_tls=None if url.scheme == "smtp" else False,
        local_hostname=own_name,
        timeout=TIMEOUT_SECONDS,
    )
    try:
        await smtp.connect()
        if url.username and url.password:
            if url.scheme == "smtp" and smtp.get_transport_info("ssl_object") is None:
                raise SMTPException(
                    "The server offers no STARTTLS, so the password was not sent. Use smtps://, "
                    "or smtp+plain:// on a network that you trust"
                )
            await smtp.login(unquote(url.username), unquote(url.password))
        yield smtp
        with suppress(SMTPException, OSError):
            await smtp.quit(timeout=1)
    finally:
        smtp.close()


def describe(error: Exception) -> str:
    """Describe an SMTP error by its codes alone, since its words can quote the password."""
    if not isinstance(error, SMTPResponseException):
        return f"{type(error).__name__}: {str(error).rstrip('.')}"
    status = re.match(r"\d\.\d{1,3}\.\d{1,3}\b", error.message)
    return f"{type(error).__name__}: {error.code} {status[0] if status else ''}".rstrip()
