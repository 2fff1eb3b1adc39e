"""For each vendor, how its request is verified and what its payload asks for."""

import hmac
from base64 import b64decode
from collections.abc import Callable, Sequence
from typing import NamedTuple
from urllib.parse import urlencode

from fivetran_lineage.integrations.readers.incidents import Incident, parse_incidents
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.responses import Json
from fivetran_lineage.web.hooks.deliveries import Delivery, is_signed, parse_object, text_at

_FIVETRAN_BUILDS = ("dbt_run_", "transformation_", "transformation_run_")


class Work(NamedTuple):
    #: In our own words, since it is logged.
    reason: str
    #: Whether the package's models may be behind Fivetran's Platform tables.
    rebuild: bool
    incidents: Sequence[Incident] = ()


class Vendor(NamedTuple):
    secret_variable: str
    verify: Callable[[Delivery, str], bool]
    #: None for an event that changes nothing of ours, such as a vendor's test.
    read: Callable[[Json], Work | None]


def _verify_fivetran(delivery: Delivery, secret: str) -> bool:
    return is_signed(delivery.header("x-fivetran-signature-256"), secret, delivery.body, "sha256")


def _read_fivetran(payload: Json) -> Work | None:
    event = text_at(payload, "event")
    if event == "sync_end":  # Failed ones too, which the portal and a diagnosis show.
        return Work("a Fivetran sync", rebuild=True)
    if event in {start + end for start in _FIVETRAN_BUILDS for end in ("succeeded", "failed")}:
        return Work("a Fivetran transformation", rebuild=False)
    return None


def _verify_dbt_cloud(delivery: Delivery, secret: str) -> bool:
    return is_signed(delivery.header("authorization"), secret, delivery.body, "sha256")


def _read_dbt_cloud(payload: Json) -> Work | None:
    """A job that failed has still replaced some tables, and wiped their comments."""
    has_ended = text_at(payload, "eventType") in ("job.run.completed", "job.run.errored")
    return Work("a dbt Cloud job", rebuild=False) if has_ended else None


def _verify_monte_carlo(delivery: Delivery, secret: str) -> bool:
    """Its documentation signs the parsed body as Python form-encodes it, not the bytes sent."""
    signature = delivery.header("x-mcd-signature")
    if is_signed(signature, secret, delivery.body, "sha512"):
        return True
    try:
        form = urlencode(parse_object(delivery.body)).encode()
    except (InputError, UnicodeError, RecursionError):
        return False
    return is_signed(signature, secret, form, "sha512")


def _verify_anomalo(delivery: Delivery, secret: str) -> bool:
    """Anomalo publishes no signature, so the secret itself is sent: as a token or a password."""
    scheme, _, credentials = delivery.header("authorization").partition(" ")
    try:
        basic = scheme.lower() == "basic"
        sent = b64decode(credentials).partition(b":")[2] if basic else credentials.encode()
    except ValueError:
        return False
    return scheme.lower() in ("basic", "bearer") and hmac.compare_digest(sent, secret.encode())


def _read_incidents(payload: Json) -> Work | None:
    try:
        incidents = [each for each in parse_incidents(payload) if each.tables]
    except InputError:  # A refusal would fail the vendor's test, or have it send again for hours.
        return None
    # A diagnosis reads Fivetran's log, which must be up to date for it.
    return Work(f"an incident in {incidents[0].system}", True, incidents) if incidents else None


#: By the last part of their route.
VENDORS = {
    "fivetran": Vendor("FIVETRAN_WEBHOOK_SECRET", _verify_fivetran, _read_fivetran),
    "dbt-cloud": Vendor("DBT_CLOUD_WEBHOOK_SECRET", _verify_dbt_cloud, _read_dbt_cloud),
    "monte-carlo": Vendor("MONTE_CARLO_WEBHOOK_SECRET", _verify_monte_carlo, _read_incidents),
    "anomalo": Vendor("ANOMALO_WEBHOOK_SECRET", _verify_anomalo, _read_incidents),
}
