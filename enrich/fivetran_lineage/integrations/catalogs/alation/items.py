"""What Alation should hold, and the requests that put it there."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from fivetran_lineage.glossary.catalogs.alation import ROOT
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.catalogs.shared.catalog import Change, Item
from fivetran_lineage.integrations.catalogs.shared.rich_text import as_html
from fivetran_lineage.integrations.export import Dataset, Export, Field
from fivetran_lineage.integrations.publisher import Request
from fivetran_lineage.io.responses import Json
from fivetran_lineage.settings.publish import AlationSettings

FLOW, TEXT, TAG = range(3)
FLOWS, VALUES = f"{ROOT}/dataflow/", f"{ROOT}/custom_field_value/async/"
BY_NAME = "?keyField=external_id"
_DESCRIPTION = 4


class AlationItems:
    def __init__(self, settings: AlationSettings) -> None:
        self._settings = settings

    def items(self, export: Export) -> Iterator[Item]:
        for dataset in export.datasets:
            yield from self._flows(export.project, dataset)
            if place := self._place(dataset):
                yield from _notes(place, dataset)

    def _place(self, dataset: Dataset) -> list[Any] | None:
        """The data source's number and the names under it, if Alation crawls the dataset."""
        if dataset.is_in_warehouse:
            path = dataset.path[1:] if dataset.system == "postgres" else dataset.path
            return [self._settings.data_source or 0, *path]
        prefix = dataset.kind == Kind.UPSTREAM and self._settings.sources.get(dataset.path[0])
        if not prefix:
            return None
        number, _, database = prefix.partition(".")
        return [int(number), *filter(None, [database]), *dataset.path[1:]]

    def _node(self, dataset: Dataset, field: Field | None = None) -> Json:
        column = [field.name] if field else []
        if place := self._place(dataset):
            return {"otype": "column" if field else "table", "key": key_of([*place, *column])}
        key = "/".join(["api", dataset.system, *dataset.path, *column])
        return {"otype": "external", "key": key}

    def _flows(self, project: str, dataset: Dataset) -> Iterator[Item]:
        """A dataflow joins all that enters it to all that leaves, so each column has its own."""
        if read := [self._node(each) for each in dataset.upstream if each is not dataset]:
            yield _flow(project, dataset.id, dataset.name, read, self._node(dataset), "")
        into = defaultdict(list)
        for each in dataset.inputs:
            if each.to_field:
                into[each.to_field].append(each)
        for field, hops in into.items():
            read = [self._node(hop.dataset, hop.from_field) for hop in hops]
            sql = "\n".join(sorted({hop.expression for hop in hops if hop.expression}))
            title = f"{dataset.name}.{field.name}"
            yield _flow(project, field.id, title, read, self._node(dataset, field), sql)


def key_of(parts: list[Any]) -> str:
    quoted = ('"' + p.replace('"', '""') + '"' if "." in p or '"' in p else p for p in parts[1:])
    return ".".join([str(parts[0]), *quoted])


def _flow(project: str, id: str, title: str, read: list[Json], written: Json, sql: str) -> Item:
    flow = {"external_id": f"api/fivetran_lineage/{digest(project, id)}", "title": title}
    sources = [node for _, node in sorted({node["key"]: node for node in read}.items())]
    content = {"flow": flow | {"content": sql or title}, "from": sources, "to": written}
    return Item(f"lineage of {id}", FLOW, content)


def _notes(place: list[Any], dataset: Dataset) -> Iterator[Item]:
    """Their keys are Alation's, so that what was said of another data source is retired."""
    if dataset.description:
        text = {"table": place, "column": None, "text": as_html(dataset.description)}
        yield Item(f"description of {key_of(place)}", TEXT, text)
    for field in dataset.fields.values():
        about, key = {"table": place, "column": field.name}, key_of([*place, field.name])
        if field.description:
            yield Item(f"description of {key}", TEXT, about | {"text": as_html(field.description)})
        for kind, value in (("pii", field.pii_class), ("term", field.term)):
            if value:
                tag = f"lineage_{kind}_" + re.sub(r"\W+", "_", value.lower())
                yield Item(f"{tag} on {key}", TAG, about | {"tag": tag})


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
