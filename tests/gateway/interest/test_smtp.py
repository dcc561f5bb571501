import logging
import ssl
from urllib.parse import quote

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from support.waiting import eventually

from .driver import open_list
from .mail_server import MailServer

USER, PASSWORD = "shop@example.com", "s3cret/pä#ss:word"

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture
def tls(authority, tmp_path_factory, monkeypatch):
    """A server's context, with a certificate that the gateway trusts."""
    bundle = tmp_path_factory.mktemp("tls") / "ca.pem"
    authority.cert_pem.write_to_path(bundle)
    monkeypatch.setenv("SSL_CERT_FILE", str(bundle))
    monkeypatch.setenv("SSL_CERT_DIR", str(bundle.parent))
    return context_of(authority.issue_cert("127.0.0.1"))


def context_of(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    return context


class GuardedServer(MailServer):
    def __init__(self, password=PASSWORD, **options):
        super().__init__(
            authenticator=self._check, auth_required=True, auth_require_tls=False, **options
        )
        self._password = password
        self.logins = []

    def address(self, scheme):
        return f"{scheme}://{quote(USER)}:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}"

    def _check(self, server, session, envelope, mechanism, login):
        self.logins.append((login.login.decode(), login.password.decode()))
        if login.password.decode() == self._password:
            return AuthResult(success=True)
        return AuthResult(success=False, handled=False, message=f"535 5.7.8 {login.password}?")


async def warning_from(server, scheme, database, caplog):
    caplog.set_level(logging.DEBUG, "fanlight")
    async with open_list(server, database, server.address(scheme)) as site:
        await site.join()
        await eventually(lambda: "stays queued" in caplog.text)
    ours = "\n".join(r.getMessage() for r in caplog.records if r.name != "mail.log")
    assert "s3cret" not in ours
    assert server.mails == []
    return ours


@pytest.mark.parametrize(
    ("scheme", "option", "is_encrypted"),
    [
        ("smtps", "ssl_context", True),
        ("smtp", "tls_context", True),
        ("smtp+plain", "tls_context", False),
    ],
)
async def test_each_scheme_logs_in_and_delivers(tls, database, scheme, option, is_encrypted):
    with GuardedServer(**{option: tls}) as server:
        async with open_list(server, database, server.address(scheme)) as site:
            await site.links()
    assert server.logins == [(USER, PASSWORD)]
    assert [mail.is_encrypted for mail in server.mails] == [is_encrypted]


async def test_no_password_goes_to_a_server_without_starttls(database, caplog):
    with GuardedServer() as server:
        assert "offers no STARTTLS" in await warning_from(server, "smtp", database, caplog)
    assert server.logins == []


@pytest.mark.parametrize(("scheme", "option"), [("smtps", "ssl_context"), ("smtp", "tls_context")])
@pytest.mark.usefixtures("tls")
async def test_no_password_goes_to_the_wrong_host(authority, database, caplog, scheme, option):
    with GuardedServer(**{option: context_of(authority.issue_cert("other.example"))}) as server:
        assert "CERTIFICATE_VERIFY_FAILED" in await warning_from(server, scheme, database, caplog)
    assert server.logins == []


async def test_a_wrong_password_is_logged_by_its_code_even_if_the_server_quotes_it(
    database, caplog
):
    with GuardedServer(password="another") as server:
        warning = await warning_from(server, "smtp+plain", database, caplog)
    assert "SMTPAuthenticationError: 535 5.7.8." in warning
