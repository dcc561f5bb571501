"""The plugin: one capability, the services behind it, and the pages that its mail links to."""

from collections.abc import AsyncIterator
from urllib.parse import urlsplit

from fanlight.capabilities import inject
from fanlight.capabilities.errors import SetupError
from fanlight.capabilities.features.plugins import Plugin
from fanlight.capabilities.features.settings import CommonSettings

from .capability import sign_up
from .database import Database
from .mail import MailIdentity
from .mailer import Mailer
from .outbox import Outbox
from .pages import ROUTES
from .settings import InterestSettings
from .signups import Signups


def interest_plugin(settings: InterestSettings) -> Plugin:
    return Plugin(
        capabilities=[sign_up],
        # Opened in this order, and each may inject those above it.
        services={
            InterestSettings: settings,
            MailIdentity: mail_identity,
            Database: open_database,
            Signups: open_signups,
            Mailer: open_mailer,
        },
        routes=ROUTES,
    )


def mail_identity(
    options: InterestSettings = inject(), settings: CommonSettings = inject()
) -> MailIdentity:
    # Without it, links would be built from the Host header, which the caller chooses.
    if settings.public_url is None:
        raise SetupError("joinInterest needs --public-url, for the links in its mail.")
    if settings.private:
        raise SetupError(
            "joinInterest cannot work with --private: the links in its mail carry no key."
        )
    return MailIdentity(options.sender, options.title or urlsplit(settings.public_url).netloc)


def open_database(options: InterestSettings = inject()) -> Database:
    return Database.open(options.database, create=True)


def open_signups(options: InterestSettings = inject(), database: Database = inject()) -> Signups:
    return Signups(database, options.daily_cap)


async def open_mailer(
    options: InterestSettings = inject(),
    database: Database = inject(),
    identity: MailIdentity = inject(),
) -> AsyncIterator[Mailer]:
    mailer = Mailer(Outbox(database, options.daily_cap), identity, options.smtp_url)
    async with mailer.running():
        yield mailer
