"""Email, through an SMTP server."""

import smtplib
import ssl
from contextlib import closing, suppress
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate
from urllib.parse import urlsplit

from fivetran_lineage.integrations.notifiers.messages import Message
from fivetran_lineage.integrations.notifiers.messenger import Messenger, SendError, not_set_up
from fivetran_lineage.integrations.publisher import Request
from fivetran_lineage.io.environment import read_variable, required
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.settings.file import Settings
from fivetran_lineage.settings.notifications import Routes

_PORTS = {"smtp": 587, "smtps": 465}
_URL_FORM = "smtp://host:587, or smtps://host:465"
_TIMEOUT_SECONDS = 60


def messenger(settings: Settings) -> tuple[Routes, Messenger]:
    if not (routes := settings.notifications.email):
        raise not_set_up("email", "from: lineage@example.com, default: data@example.com")
    return routes, Email(routes.sender)


class Email(Messenger):
    room = 50_000

    def __init__(self, sender: str) -> None:
        self._sender = sender

    def request(self, message: Message) -> Request:
        # A mail program would decode what follows =?, and show other text than was written.
        subject, to = message.subject.replace("=?", "= ?"), message.envelope.address
        body = {"from": self._sender, "to": to, "subject": subject, "text": message.text}
        return Request("SMTP", f"mailto:{to}", body)

    def open(self) -> None:
        self._scheme, self._host, self._port = _server(required("SMTP_URL", _URL_FORM))
        self._login = None
        if read_variable("SMTP_USERNAME") or read_variable("SMTP_PASSWORD"):
            user = required("SMTP_USERNAME", "the account whose password is SMTP_PASSWORD")
            self._login = (user, required("SMTP_PASSWORD", "the password of SMTP_USERNAME"))

    def close(self) -> None:
        """Each message has a connection of its own, so none can time out between two."""

    def send(self, message: Message) -> None:
        to = message.envelope.address
        try:
            with closing(self._connect()) as smtp:
                self._sign_in(smtp)
                smtp.send_message(self._mail(message), self._sender, [to])
                with suppress(OSError):  # The mail was accepted, however the talk ends.
                    smtp.quit()
        except OSError as error:
            raise _explained(error, to) from None

    def _connect(self) -> smtplib.SMTP:
        if self._scheme == "smtps":
            context = ssl.create_default_context()
            return smtplib.SMTP_SSL(
                self._host, self._port, timeout=_TIMEOUT_SECONDS, context=context
            )
        return smtplib.SMTP(self._host, self._port, timeout=_TIMEOUT_SECONDS)

    def _sign_in(self, smtp: smtplib.SMTP) -> None:
        smtp.ehlo_or_helo_if_needed()
        if self._scheme == "smtp" and smtp.has_extn("starttls"):
            smtp.starttls(context=ssl.create_default_context())
        elif self._scheme == "smtp" and self._login:
            raise SendError(
                "The mail server offers no encryption, so SMTP_PASSWORD was not sent. "
                "Check the port in SMTP_URL.",
                stops=True,
            )
        if self._login:
            smtp.login(*self._login)

    def _mail(self, message: Message) -> EmailMessage:
        body, mail = self.request(message).body, EmailMessage()
        mail["From"], mail["To"], mail["Subject"] = body["from"], body["to"], body["subject"]
        mail["Date"] = formatdate(usegmt=True)
        mail["Message-ID"] = f"<{message.key}@{Address(addr_spec=self._sender).domain}>"
        mail["Auto-Submitted"] = "auto-generated"  # Holds back out-of-office replies.
        mail.set_content(body["text"], cte="quoted-printable")
        return mail


def _server(url: str) -> tuple[str, str, int]:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.username:
            raise InputError(
                "SMTP_URL holds an account. Put it in SMTP_USERNAME and SMTP_PASSWORD."
            )
        if parts.scheme in _PORTS and parts.hostname and parts.hostname.encode("idna"):
            return parts.scheme, parts.hostname, parts.port or _PORTS[parts.scheme]
    raise InputError(f"SMTP_URL is not of the form {_URL_FORM}.")


def _explained(error: OSError, to: str) -> SendError:
    """The server's own words are left out, since they may repeat a secret."""
    match error:
        case smtplib.SMTPRecipientsRefused():
            return SendError(
                f"The mail server refused the address {to} ({error.recipients[to][0]})."
            )
        case smtplib.SMTPDataError():
            return SendError(f"The mail server refused a message to {to} ({error.smtp_code}).")
        case smtplib.SMTPAuthenticationError() | smtplib.SMTPNotSupportedError():
            problem = "refused the sign-in. Check SMTP_USERNAME and SMTP_PASSWORD"
        case smtplib.SMTPSenderRefused():
            problem = f"refused the sender ({error.smtp_code}). Check `from`, and SMTP_USERNAME"
        case ssl.SSLCertVerificationError():
            problem = "has a certificate that is not trusted. Check SMTP_URL, or set SSL_CERT_FILE"
        case _:
            problem = f"was not reached ({type(error).__name__}). Check SMTP_URL"
    return SendError(f"The mail server {problem}.", stops=True)
