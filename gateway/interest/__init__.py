"""`joinInterest`: a sign-up list with its own storage, mail and pages, as one plugin."""

from os import PathLike

from fanlight.capabilities.features.plugins import Plugin

from .feature import make_plugin
from .settings import DAILY_CAP, DATABASE, InterestSettings

__all__ = ["join_interest"]


def join_interest(
    *,
    smtp_url: str,
    sender: str,
    database: str | PathLike[str] = DATABASE,
    title: str | None = None,
    daily_cap: int = DAILY_CAP,
) -> Plugin:
    """Make the plugin for `Gateway(plugins=[...])`. The gateway needs a public URL.

    Args:
        smtp_url: The mail server, such as `smtps://user:password@mail.example.com`.
        sender: The From address, such as `Shop <hello@example.com>`.
        database: The SQLite file that holds the sign-ups.
        title: What mail and pages call the list. The default is the public URL's host.
        daily_cap: Sign-ups taken, and mails sent, in any 24 hours.
    """
    settings = InterestSettings.model_validate(
        {
            "smtp_url": smtp_url,
            "sender": sender,
            "database": database,
            "title": title,
            "daily_cap": daily_cap,
        }
    )
    return make_plugin(settings)
