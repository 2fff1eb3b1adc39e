"""Turns changes into the requests of Alation's API."""

from collections.abc import Sequence
from urllib.parse import quote

from fivetran_lineage.glossary.catalogs.alation import ROOT
from fivetran_lineage.integrations.catalogs.alation.items import key_of
from fivetran_lineage.integrations.catalogs.shared.catalog import Change
from fivetran_lineage.integrations.publisher import Request
from fivetran_lineage.io.responses import Json

FLOWS, VALUES = f"{ROOT}/dataflow/", f"{ROOT}/custom_field_value/async/"
BY_NAME = "?keyField=external_id"
_DESCRIPTION = 4


def flow_id(change: Change) -> str:
    return str(change.latest["flow"]["external_id"])


def flows_request(batch: Sequence[Change]) -> Request:
    if not batch[0].content:
        return Request("DELETE", FLOWS + BY_NAME, list(map(flow_id, batch)))
    paths = [
        [c.content["from"], [{"otype": "dataflow", "key": flow_id(c)}], [c.content["to"]]]
        for c in batch
    ]
    flows = [change.content["flow"] for change in batch]
    return Request("POST", FLOWS, {"dataflow_objects": flows, "paths": paths})


def _subject(change: Change) -> Json:
    """Its key stands in for the number that only Alation knows."""
    about = change.latest
    key = key_of([*about["table"], *filter(None, [about["column"]])])
    return {"otype": "attribute" if about["column"] else "table", "oid": key}


def texts_request(batch: Sequence[Change]) -> Request:
    values = [
        _subject(c) | {"field_id": _DESCRIPTION, "value": c.content["text"] if c.content else ""}
        for c in batch
    ]
    return Request("PUT", VALUES, values)


def tag_request(change: Change, oid: int | None = None) -> Request:
    subject = _subject(change) | ({"oid": oid} if oid else {})
    path = f"/integration/tag/{quote(change.latest['tag'])}/subject/"
    if change.content:
        return Request("POST", path, subject)
    return Request("DELETE", f"{path}{subject['otype']}/{subject['oid']}/", None)
