"""DataHub, through its OpenAPI v3.

Lineage hangs on data jobs of our own, since each crawler replaces a dataset's `upstreamLineage`.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

from fivetran_lineage.integrations.catalogs.datahub.aspects import READS, Merge
from fivetran_lineage.integrations.catalogs.datahub.items import items
from fivetran_lineage.integrations.catalogs.shared.catalog import (
    Call,
    Change,
    DataCatalog,
    Item,
    Outcome,
    Stop,
    batches,
    signed_in,
)
from fivetran_lineage.integrations.catalogs.shared.sender import Sender
from fivetran_lineage.integrations.export import Export
from fivetran_lineage.integrations.publisher import PublishContext, Publisher, Request
from fivetran_lineage.io.environment import read_secure_url, read_variable, required
from fivetran_lineage.io.http import Http, HttpError
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.publish import DataHubSettings

#: The limits of DataHub's own emitter.
_ASPECTS, _BYTES = 200, 15 * 1024 * 1024
_TRIES = 3


def publisher(context: PublishContext) -> Publisher:
    settings = context.settings.publish.datahub or DataHubSettings()
    return Sender(context, "datahub", DataHub(settings))


class DataHub(DataCatalog):
    def __init__(self, settings: DataHubSettings) -> None:
        self._settings = settings

    def destination(self) -> str | None:
        return read_secure_url("DATAHUB_GMS_URL")

    def items(self, export: Export) -> Iterator[Item]:
        return items(export, self._settings)

    def calls(self, changes: Sequence[Change]) -> Iterator[Call]:
        for kind, each in groupby(sorted(changes, key=_entity_type), key=_entity_type):
            for batch in batches(((c, _expected(c)) for c in each), _ASPECTS, _BYTES):
                body = [_entity(change, aspects) for change, aspects in batch if aspects]
                request = Request("POST", f"/openapi/v3/entity/{kind}?async=false", body)
                yield Call(request, [change for change, _ in batch])

    def open(self) -> None:
        url = required("DATAHUB_GMS_URL", "the address of DataHub's API", self.destination())
        self._http = Http(url, read_variable("DATAHUB_GMS_TOKEN"))

    def close(self) -> None:
        self._http.close()

    def send(self, call: Call) -> Outcome:
        with signed_in("DataHub", "DATAHUB_GMS_URL", "DATAHUB_GMS_TOKEN"):
            for _ in range(_TRIES):
                try:
                    return self._merge_and_write(call)
                except HttpError as error:
                    if error.status in (404, 405):
                        fix = "Check DATAHUB_GMS_URL."
                        raise Stop(f"DataHub's OpenAPI v3 was not found ({error}). {fix}") from None
                    if error.status != 412:
                        raise
        return Outcome({change.key: "it is being edited" for change in call.changes})

    def _merge_and_write(self, call: Call) -> Outcome:
        """A write replaces a whole aspect, so it is made only to the version that was read."""
        found, body, kept = self._read(call), [], {}
        for change in call.changes:
            held = found.get(change.latest["urn"], {})
            merge = Merge(change, {n: a["value"] for n, a in held.items() if n != "urn"})
            if aspects := merge.aspects():
                body.append(entity := _entity(change, aspects))
                for name in aspects:
                    entity[name]["headers"] = {"If-Version-Match": _version(held.get(name))}
            if merge.kept:
                kept[change.key] = f"someone else wrote the text of {', '.join(merge.kept[:3])}"
        if body:
            self._http.send_idempotent("POST", call.request.path, json=body)
        return Outcome({}, kept)

    def _read(self, call: Call) -> dict[str, Json]:
        path = f"/openapi/v3/entity/{_entity_type(call.changes[0])}/batchGet?systemMetadata=true"
        wanted = [
            {"urn": about["urn"], **{name: {} for name in READS[about["kind"]]}}
            for about in (change.latest for change in call.changes)
        ]
        return {each["urn"]: each for each in self._http.send_idempotent("POST", path, json=wanted)}


def _entity_type(change: Change) -> str:
    return str(change.latest["urn"].split(":")[2])


def _expected(change: Change) -> Json:
    """What is written if DataHub holds what we last sent, and no more."""
    first = change._replace(content=change.previous, previous=None)
    return Merge(change, Merge(first, {}).aspects() if change.previous else {}).aspects()


def _entity(change: Change, aspects: Json) -> Json:
    return {"urn": change.latest["urn"], **{name: {"value": a} for name, a in aspects.items()}}


def _version(aspect: Json | None) -> str:
    """DataHub takes an aspect from before it counted versions to be the first."""
    return str((aspect.get("systemMetadata") or {}).get("version") or 1) if aspect else "-1"
