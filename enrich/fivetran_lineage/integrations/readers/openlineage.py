"""OpenLineage events. Each job's latest word on each output is kept, so files add up."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.ids import split_name
from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import COLUMN_ROLES, ROW_ROLES, Role
from fivetran_lineage.integrations.readers.ingest.flows import Flows, Node
from fivetran_lineage.integrations.readers.ingest.inputs import files_of, on_its_own, refuse
from fivetran_lineage.integrations.readers.ingest.matching import Matcher
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_text
from fivetran_lineage.io.responses import WRONG_SHAPE, Json
from fivetran_lineage.io.timestamps import parse_moment
from fivetran_lineage.settings.ingest import IngestSource

#: As JSON, by a digest of the job and the output that each is about.
Facts = dict[str, str]
_WANTED = "a file of OpenLineage events"
_DATABASES = {"snowflake", "postgres", "postgresql", "redshift", "bigquery", "duckdb", "databricks"}
_DATABASES |= {"unitycatalog", "mysql", "oracle", "sqlserver", "mssql", "trino", "awsathena"}
_DATABASES |= {"teradata", "clickhouse", "hive", "unity-catalog"}
_GLUE = re.compile(r"arn:aws[\w-]*:glue:(.+)")
_STATUSES = {"COMPLETE": "succeeded", "FAIL": "failed", "ABORT": "failed", "START": "running"}
_LOGIN = r"(?<=//)[^/]*@|(?<=:thin:)[^@]+(?=@)"
_NOT_BLANK = re.compile(r"\S")


def read(source: IngestSource, flows: Flows) -> None:
    state = flows.reading.state
    for path in files_of(source, ".json", ".jsonl", ".ndjson"):
        with on_its_own(flows, path):
            for event in _events(path, flows):
                remember(event, state)
    add_facts([], flows)


def facts_of(event: object) -> Facts:
    """All that is read of an event. One that a later read would trip over is refused."""
    facts: Facts = {}
    try:
        if not isinstance(event, dict) or not is_event(event):
            raise TypeError
        remember(event, facts)
        add_facts([facts], Flows("openlineage", Matcher()))
        # No warehouse can store a NUL, or half of a surrogate pair.
        plain = json.dumps(list(map(json.loads, facts.values())), ensure_ascii=False)
        if b"\\u0000" in plain.encode():
            raise ValueError
    except WRONG_SHAPE:
        raise InputError(
            "That is not an OpenLineage event. It needs a job or a dataset, with names that are "
            "text."
        ) from None
    return facts


def add_facts(news: Iterable[Facts], flows: Flows) -> None:
    """Adds them to those that were kept, and tells `flows` of all."""
    state = flows.reading.state
    for facts in news:
        for key, fact in facts.items():
            _keep(state, key, json.loads(fact))
    kept = [json.loads(fact) for fact in state.values()]
    tables = {tuple(fact["location"]): fact["table"] for fact in kept if "location" in fact}
    datasets = _Datasets(flows, tables)
    for fact in kept:
        if "output" in fact:
            _add_output(fact, flows, datasets.node)
        elif "location" not in fact:
            _add_job(fact, flows, datasets.node)


def is_event(raw: object) -> bool:
    return isinstance(raw, dict) and isinstance(raw.get("job") or raw.get("dataset"), dict)


def _events(path: Path, flows: Flows) -> Iterator[Json]:
    """One event, an array of them, or one after another."""
    text, decoder, at, count = read_text(path).strip(), json.JSONDecoder(), 0, 0
    while at < len(text):
        try:
            found, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            if text[0] in "[{":
                flows.faults.append(f"{path} is cut short or damaged at line {error.lineno}.")
                return
            break
        found = found.get("events", [found]) if isinstance(found, dict) else found
        for event in filter(is_event, found if isinstance(found, list) else []):
            count += 1
            yield event
        at = following.start() if (following := _NOT_BLANK.search(text, at)) else len(text)
    if not count:
        refuse(path, _WANTED)


def remember(event: Json, state: dict[str, str]) -> None:
    if "dbt-fivetran-lineage" in str(event.get("producer")):
        return  # What we published must not come back as evidence.
    job = _name(event["job"]) if event.get("job") else None
    time = parse_moment(event.get("eventTime"))
    about = {"job": job, "time": time.isoformat() if time else ""}
    about |= {"run": (event.get("run") or {}).get("runId")}
    named = (*(event.get("inputs") or []), *(event.get("outputs") or []), event.get("dataset"))
    for location, table in (pair for each in filter(None, named) for pair in _symlinks(each)):
        link = {"location": location, "table": table, "time": about["time"], "run": None}
        _keep(state, digest("symlink", *location), link)
    if job:
        inputs = [_name(dataset) for dataset in event.get("inputs") or []]
        status = _STATUSES.get(str(event.get("eventType")).upper())
        _keep(state, digest(*job), about | {"inputs": inputs, "status": status})
    for dataset in event.get("outputs") or ([] if job else [event["dataset"]]):
        output = _name(dataset)
        facets = dataset.get("facets") or {}
        columns = [field["name"] for field in (facets.get("schema") or {}).get("fields") or []]
        links = list(_links(facets.get("columnLineage") or {}))
        if not all(isinstance(name, str) for name in (*columns, *(link[1] for link in links))):
            # Refused before it is kept, since every later read would trip over it.
            raise TypeError("a field's name is not text")
        if job or links:
            fact = about | {"output": output, "columns": columns, "links": links}
            _keep(state, digest(*job or [], *output), fact)


def _keep(state: dict[str, str], key: str, fact: Json) -> None:
    """A run's events add up. A later run replaces what it speaks of, and may be silent."""
    older, newer = sorted(
        (json.loads(state.get(key, "null")) or fact, fact), key=lambda f: f["time"]
    )
    kept = {name: value or older.get(name) for name, value in newer.items()}
    for name in (
        ("inputs", "links", "columns") if older["run"] and older["run"] == newer["run"] else ()
    ):
        if name in newer:
            before = older[name] or []
            kept[name] = before + [each for each in newer[name] or [] if each not in before]
    state[key] = json.dumps(kept)


def _name(named: Json) -> list[str]:
    """Without a password or a query, which some producers leave in a JDBC address."""
    namespace = re.sub(rf"{_LOGIN}|[?;].*", "", str(named.get("namespace") or ""))
    return [namespace, re.sub(rf"{_LOGIN}|\?[\w-]+=.*", "", str(named["name"]))]


def _symlinks(dataset: Json) -> Iterator[tuple[list[str], list[str]]]:
    """Spark names a table by its files, and links to the table. Others do it the other way."""
    facet = (dataset.get("facets") or {}).get("symlinks") or {}
    for other in [] if facet.get("_deleted") else facet.get("identifiers") or []:
        is_location = str(other.get("type")).upper() == "LOCATION"
        if _name(other) != _name(dataset):
            yield (_name(other), _name(dataset)) if is_location else (_name(dataset), _name(other))


def _links(facet: Json) -> Iterator[list[Any]]:
    """Each is a dataset, its field, the output's field or None, a role and whether it masks."""
    for column, about in (facet.get("fields") or {}).items():
        # Before 1.2, the facet could only tell a copy and a masked value from the rest.
        kind = str(about.get("transformationType")).upper()
        plain = {"subtype": kind if kind == "IDENTITY" else None, "masking": kind == "MASKED"}
        for field in about.get("inputFields") or []:
            for how in field.get("transformations") or [plain]:
                role = _role(how, Role.CONDITIONAL)
                to = None if role in ROW_ROLES else column
                yield [_name(field), field["field"], to, role, bool(how.get("masking"))]
    for field in facet.get("dataset") or []:
        for how in field.get("transformations") or [{}]:
            role = _role(how, Role.FILTER)
            yield [
                _name(field),
                field["field"],
                None,
                role if role in ROW_ROLES else Role.FILTER,
                False,
            ]


def _role(how: Json, if_indirect: Role) -> str:
    subtype = str(how.get("subtype")).lower()
    if subtype in COLUMN_ROLES | ROW_ROLES:
        return subtype
    return if_indirect if how.get("type") == "INDIRECT" else Role.TRANSFORMATION


def _add_output(fact: Json, flows: Flows, node_of: Callable[[list[str]], Node]) -> None:
    output, links = node_of(fact["output"]), fact["links"] or []
    for dataset, field, column, role, masking in links:
        to_id = flows.column(output, column) if column else output.id
        flows.edge(flows.column(node_of(dataset), field), to_id, Role(role), masking=masking)
    traced = {link[2].lower() for link in links if link[2]}
    for name in (each for each in fact["columns"] or [] if each.lower() not in traced):
        flows.gap(flows.column(output, name), "its event names no input for it")
    if fact["job"]:
        job = _job(fact, flows)
        flows.reads(output, job)
        if not traced:
            flows.gap(job.id, "its events name tables, but no columns")


def _add_job(fact: Json, flows: Flows, node_of: Callable[[list[str]], Node]) -> None:
    job = _job(fact, flows)
    for dataset in fact["inputs"] or []:
        flows.reads(job, node_of(dataset))
    if status := fact["status"]:
        flows.ran(job, status, None if status == "running" else parse_moment(fact["time"]))


def _job(fact: Json, flows: Flows) -> Node:
    return flows.outside(Kind.JOB, "openlineage", *filter(None, fact["job"]))


def _folder(namespace: str, name: str) -> tuple[str, str]:
    """Producers differ on the slashes around a path, and Hadoop has its own names for S3."""
    return re.sub("^s3[an]:", "s3:", namespace), name.strip("/")


class _Datasets:
    """A table and the files that hold it are one node, by whichever name an event has for it."""

    def __init__(self, flows: Flows, tables: dict[tuple[str, ...], list[str]]) -> None:
        """`tables` has the namespace and name of each table, by those of its files."""
        self._flows = flows
        self._tables = {_folder(*files): table for files, table in sorted(tables.items())}
        self._locations = {tuple(table): [*files] for files, table in sorted(tables.items())}

    def node(self, named: list[str]) -> Node:
        namespace, name = table = self._tables.get(_folder(*named), named)
        system, has_scheme, place = namespace.removeprefix("jdbc:").lower().partition("://")
        parts = split_name(name.replace("`", '"'))
        if glue := _GLUE.fullmatch(namespace):
            system, place, parts = "hive", glue[1], name.removeprefix("table/").split("/")
        if system in _DATABASES and 0 < len(parts) <= 3:
            return self._flows.table(*parts, system=system, connection=place or None)
        is_table = "/" not in name and 1 < len(parts) <= 3
        if location := self._locations.get(tuple(table)):
            # With no metastore, a table's namespace is a folder, which tells of no system.
            if is_table and self._flows.columns_of(parts, None, namespace):
                return self._flows.table(*parts, connection=namespace)
            return self._file(*location)
        if is_table and not has_scheme and system != "file":
            return self._flows.table(*parts, connection=namespace)
        return self._file(namespace, name)

    def _file(self, namespace: str, name: str) -> Node:
        system, _, place = namespace.removeprefix("jdbc:").lower().partition("://")
        scheme = re.sub(r"\W+", "-", system) or "dataset"
        path = filter(None, (place, name.lstrip("/") or name))
        return self._flows.outside(Kind.UPSTREAM, scheme, *path)
