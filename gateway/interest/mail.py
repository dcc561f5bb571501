"""The confirmation mail. Of what a caller sent, only the address is in it."""

from dataclasses import dataclass
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, make_msgid, parseaddr

from .outbox import LinkTokens
from .templating import templates

CONFIRM = "/-/interest/confirm"
UNSUBSCRIBE = "/-/interest/unsubscribe"

# Folding at the usual 78 columns would encode a long List-Unsubscribe link, and so break it.
_UNFOLDED = SMTP.clone(max_line_length=998)


@dataclass(frozen=True)
class MailIdentity:
    """The sender and the list's title, which every mail shows."""

    sender: str
    title: str

    @property
    def address(self) -> str:
        return parseaddr(self.sender)[1]

    @property
    def domain(self) -> str:
        return self.address.rpartition("@")[2]

    def confirmation(self, email: str, base_url: str, tokens: LinkTokens) -> bytes:
        # Tokens go in the query, because paths are logged.
        confirm = f"{base_url}{CONFIRM}?token={tokens.confirm}"
        unsubscribe = f"{base_url}{UNSUBSCRIBE}?token={tokens.unsubscribe}"
        text = templates.get_template("mail.txt").render(
            title=self.title, confirm=confirm, unsubscribe=unsubscribe
        )
        message = EmailMessage()
        message["From"] = self.sender
        message["To"] = email
        message["Subject"] = f"Confirm your interest in {self.title}"
        message["Date"] = formatdate(usegmt=True)
        message["Message-ID"] = make_msgid(domain=self.domain)
        message["Auto-Submitted"] = "auto-generated"
        message["List-Unsubscribe"] = f"<{unsubscribe}>"
        message["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
        message.set_content(text, cte="7bit" if text.isascii() else "quoted-printable")
        return message.as_bytes(policy=_UNFOLDED)
