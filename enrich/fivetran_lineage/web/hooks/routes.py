"""A route for each vendor. It answers at once, and leaves the work to the queue of runs."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request

from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.io.environment import read_variable
from fivetran_lineage.web.access.guards import verifies_itself
from fivetran_lineage.web.hooks.deliveries import Delivery, Seen, parse_object, text_at
from fivetran_lineage.web.hooks.vendors import VENDORS, Vendor
from fivetran_lineage.web.incident_notes import titled
from fivetran_lineage.web.run_routes import Queue


class Inbox:
    def __init__(self) -> None:
        #: Read at the start, so that a secret that was badly copied stops the server there.
        self.secrets = {each: read_variable(each.secret_variable) for each in VENDORS.values()}
        self.seen = Seen()


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.runs.resume()
    yield
    app.state.runs.close()


router = APIRouter(dependencies=[Depends(verifies_itself)], lifespan=_lifespan)


def _receiver(vendor: Vendor) -> Callable[..., Awaitable[dict[str, str]]]:
    async def receive(request: Request, runs: Queue) -> dict[str, str]:
        """Verifies the sender, and queues a run if the event calls for one."""
        inbox: Inbox = request.app.state.inbox
        if not (secret := inbox.secrets[vendor]):
            raise HTTPException(404, f"This webhook is off. Set {vendor.secret_variable}.")
        delivery = Delivery(request.headers, await request.body())
        if not vendor.verify(delivery, secret):
            raise HTTPException(401, "The signature is missing or wrong.")
        payload = parse_object(delivery.body)
        if not (work := vendor.read(payload)):
            return {"status": "ignored"}
        key = digest(work.reason, text_at(payload, "eventId") or payload)
        if key in inbox.seen:
            return {"status": "repeat"}
        incidents = titled(text_at(payload, "payload", "incident_id"), work.incidents)
        runs.request(work.reason, rebuild=work.rebuild, incidents=incidents)
        inbox.seen.add(key)  # Only now, so that one that could not be kept is taken when resent.
        return {"status": "queued"}

    return receive


for _name, _vendor in VENDORS.items():
    router.post(f"/webhooks/{_name}", name=f"{_name} webhook")(_receiver(_vendor))
