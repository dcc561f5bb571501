"""A real SMTP server on a free port, which a test can stop, and make refuse or hang."""

import email
import email.policy
import re
from dataclasses import dataclass

from aiosmtpd.controller import Controller

from support.waiting import free_port


@dataclass
class Mail:
    sender: str
    recipients: list[str]
    raw: bytes
    is_encrypted: bool

    @property
    def message(self):
        return email.message_from_bytes(self.raw, policy=email.policy.default)

    @property
    def links(self):
        return re.findall(r"http\S+", self.message.get_content())


class MailServer:
    """`options` go to aiosmtpd. Each hook is async, and may return a refusal such as "550 No"."""

    def __init__(self, **options):
        self.port = free_port()
        self.url = f"smtp://127.0.0.1:{self.port}"
        self.mails = []
        self.on_recipient = self.on_data = None
        self._options = options
        self._controller = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exc_info):
        self.stop()

    def start(self):
        self._controller = Controller(
            self, "127.0.0.1", self.port, server_hostname="mail", ready_timeout=30, **self._options
        )
        self._controller.start()

    def stop(self):
        if self._controller:
            self._controller.stop()
            self._controller = None

    def to(self, address):
        return [mail for mail in self.mails if address in mail.recipients]

    async def handle_RCPT(self, server, session, envelope, address, options):
        if self.on_recipient and (refusal := await self.on_recipient(address)):
            return refusal
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        is_encrypted = server.transport.get_extra_info("ssl_object") is not None
        mail = Mail(envelope.mail_from, envelope.rcpt_tos, envelope.content, is_encrypted)
        if self.on_data and (refusal := await self.on_data(mail, server.transport)):
            return refusal
        self.mails.append(mail)
        return "250 OK"
