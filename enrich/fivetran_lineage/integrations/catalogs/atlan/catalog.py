"""Atlan. A write to a name that it lacks makes a twin, so every name is looked up first."""

from collections.abc import Iterable, Sequence
from typing import Any

from more_itertools import sliced

from fivetran_lineage.integrations.catalogs.atlan.directory import (
    BULK_PATH,
    TYPES_PATH,
    Directory,
    Names,
    is_active,
)
from fivetran_lineage.integrations.catalogs.atlan.items import (
    NOTES,
    TAGS,
    TERMS,
    AtlanItems,
    asset_entity,
    names_needed,
    term_entity,
)
from fivetran_lineage.integrations.catalogs.shared.catalog import (
    Call,
    Change,
    DataCatalog,
    Item,
    Outcome,
    signed_in,
)
from fivetran_lineage.integrations.catalogs.shared.merging import KEEP, Rejected
from fivetran_lineage.integrations.catalogs.shared.sender import Sender
from fivetran_lineage.integrations.export import Export
from fivetran_lineage.integrations.publisher import PublishContext, Publisher, Request
from fivetran_lineage.io.environment import read_secure_url, required
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.http import Http, HttpError
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.publish import AtlanSettings

_URL, _TOKEN = "ATLAN_BASE_URL", "ATLAN_API_KEY"
#: The batch that Atlan advises.
_BATCH = 20


def publisher(context: PublishContext) -> Publisher:
    settings = context.settings.publish.atlan or AtlanSettings()
    return Sender(context, "atlan", Atlan(settings, f"{context.export.project} lineage"))


class Atlan(DataCatalog):
    def __init__(self, settings: AtlanSettings, glossary: str) -> None:
        self._settings, self._glossary = settings, glossary

    def destination(self) -> str | None:
        return read_secure_url(_URL)

    def items(self, export: Export) -> Iterable[Item]:
        return AtlanItems(self._settings, export).items()

    def calls(self, changes: Sequence[Change]) -> Iterable[Call]:
        return (Call(_shown(batch, self._glossary), batch) for batch in sliced(changes, _BATCH))

    def open(self) -> None:
        url = required(_URL, "your tenant's address", self.destination())
        token = required(_TOKEN, "an API token with a persona for the connection")
        if not self._settings.connection:
            raise InputError(
                "publish.atlan.connection is not set in lineage.yml. Set it to the qualified name "
                "of the warehouse's connection, such as default/snowflake/1700000000."
            )
        self._http = Http(url, token)
        self._names = Directory(self._http, self._glossary)

    def close(self) -> None:
        self._http.close()

    def send(self, call: Call) -> Outcome:
        stage, outcome = call.changes[0].stage, Outcome({}, {})
        with signed_in("Atlan", _URL, _TOKEN):
            if call.request.method == "DELETE":
                self._archive([change.key for change in call.changes])
            elif call.request.method == KEEP:
                pass
            elif stage == TAGS:
                self._names.define_tags(call.request.body["classificationDefs"])
            elif stage == TERMS:
                self._send_terms(call.changes, outcome)
            else:
                self._send_assets(call.changes, outcome)
        return outcome

    def _archive(self, names: list[str]) -> None:
        self._names.load(names)
        held = (self._names.assets.get(name, {}) for name in names)
        if guids := [each["guid"] for each in held if is_active(each)]:
            self._names.call("DELETE", BULK_PATH, params={"deleteType": "SOFT", "guid": guids})

    def _send_terms(self, changes: Sequence[Change], outcome: Outcome) -> None:
        glossary: Any = self._names.glossary(may_create=True)
        entities = []
        for change in changes:
            held = self._names.term(change.content["name"])
            entities.append(term_entity(change, held, glossary["guid"], outcome))
        self._names.terms |= {
            each["attributes"]["name"]: each for each in self._names.save(entities)
        }

    def _send_assets(self, changes: Sequence[Change], outcome: Outcome) -> None:
        names, entities = self._names, []
        names.load(name for change in changes for name in names_needed(change))
        for change in changes:
            try:
                entities.append(asset_entity(change, names, outcome))
            except Rejected as error:
                if change.content is not None:  # What has gone needs no retiring.
                    outcome.rejected[change.key] = str(error)
        if entities:
            self._save(entities)

    def _save(self, entities: list[Json]) -> None:
        try:
            self._names.save(entities)
        except HttpError as error:
            # One reference that has gone fails them all, and the batch is split on a 400.
            raise (HttpError(str(error), 400) if error.status == 404 else error) from None
        for each in entities:
            name = each["attributes"]["qualifiedName"]
            self._names.assets[name] = self._names.assets.get(name, each) | {"status": "ACTIVE"}


def _shown(changes: Sequence[Change], glossary: str) -> Request:
    """The request as far as it is known without reading: names in braces stand for ids."""
    stage, unused = changes[0].stage, Outcome({}, {})
    if changes[0].content is None and stage != NOTES:
        keys = [change.key for change in changes]
        if stage in (TAGS, TERMS):
            return Request(KEEP, TYPES_PATH if stage == TAGS else BULK_PATH, keys)
        return Request("DELETE", f"{BULK_PATH}?deleteType=SOFT", keys)
    if stage == TAGS:
        definitions = [_tag_definition(change.content["name"]) for change in changes]
        return Request("POST", TYPES_PATH, {"classificationDefs": definitions})
    if stage == TERMS:
        entities = [term_entity(change, None, f"{{{glossary}}}", unused) for change in changes]
    else:
        entities = [asset_entity(change, Names(), unused) for change in changes]
    return Request("POST", BULK_PATH, {"entities": entities})


def _tag_definition(name: str) -> Json:
    options = {"color": "Red"}
    return {"category": "CLASSIFICATION", "name": name, "displayName": name, "options": options}
