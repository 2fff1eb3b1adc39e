"""Reads tables' columns, descriptions and tags, and patches them.

The API is free and never lags, but takes a request for each table. So a whole project is read by
one query of INFORMATION_SCHEMA for each region, and all else by the API.
"""

import ast
import copy
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple, Self, TypeVar

from google.cloud import bigquery

from fivetran_lineage.graph.relations import Relation, RelationColumn
from fivetran_lineage.warehouses.base import POLICY_TAG, TagsOn
from fivetran_lineage.warehouses.bigquery.session import Denied, NotFound, Refused, Session

#: The client keeps ten connections.
THREADS = 8
_TYPES = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL", "RECORD": "STRUCT"}
_KINDS = {"base table": "table", "clone": "table", "external": "external table"}
_LABEL = re.compile(r'STRUCT\("([^"]*)", "([^"]*)"\)')
_LISTING = """
    select t.table_schema, t.table_name, t.table_type, o.description, o.labels,
        c.ordinal_position, f.column_name, f.field_path, f.data_type, f.description, f.policy_tags
    from {views}.TABLES as t
    join {views}.COLUMNS as c using (table_schema, table_name)
    join {views}.COLUMN_FIELD_PATHS as f using (table_schema, table_name, column_name)
    left join (
        select table_schema, table_name,
            max(if(option_name = 'description', option_value, null)) as description,
            max(if(option_name = 'labels', option_value, null)) as labels
        from {views}.TABLE_OPTIONS
        group by table_schema, table_name
    ) as o using (table_schema, table_name)
    where c.is_hidden = 'NO' and not starts_with(t.table_schema, '_')
"""

Json = dict[str, Any]
#: A field's path or None for the table, and a tag's name or None for the description.
Key = tuple[str | None, str | None]
T = TypeVar("T")
U = TypeVar("U")


class Listed(NamedTuple):
    relation: Relation
    tags: TagsOn


class Patch(str):
    """A change that SQL cannot make. It reads as a comment, for a dry run."""

    relation: Relation
    #: The value that each had when it was read, and its new one.
    changes: Mapping[Key, tuple[str | None, str | None]]

    @classmethod
    def of(cls, relation: Relation, changes: Mapping[Key, tuple[str | None, str | None]]) -> Self:
        lines = [f"-- patch {'.'.join(relation[:3])}"]
        for (field, name), (_, value) in changes.items():
            what = f"label {name}" if name and not field else name or "description"
            shown = json.dumps(value, ensure_ascii=False)
            lines.append(f"--   {f'{field}: ' if field else ''}{what} = {shown}")
        patch = cls("\n".join(lines))
        patch.relation, patch.changes = relation, changes
        return patch


class Tables:
    def __init__(self, session: Session) -> None:
        self._session = session
        #: The last few that were read, each with the etag that a patch of it needs.
        self._recent: dict[tuple[str, ...], Json] = {}

    def in_project(self, project: str, datasets: Collection[str]) -> list[Listed]:
        """Of two names that differ only by case the last counts: the one in lower case."""
        session, wanted = self._session, {name.lower() for name in datasets}
        regions: dict[str, list[str]] = {}
        with suppress(Denied, NotFound), session.explained():
            for each in session.client.list_datasets(project, bool(datasets), **session.options):
                region = each._properties.get("location") or session.profile.location or "US"
                if not wanted or each.dataset_id.lower() in wanted:
                    regions.setdefault(region.lower(), []).append(each.dataset_id)
        # No statement of this target can reach a dataset elsewhere.
        home = (session.profile.location or "").lower()
        found: list[Listed] = []
        for region, names in regions.items():
            if wanted or home in ("", region):
                in_bulk = None if wanted else self._by_query(project, region)
                found += self._by_api(project, names) if in_bulk is None else in_bulk
        return sorted(found, key=lambda each: each.relation[:3])

    def _by_query(self, project: str, region: str) -> list[Listed] | None:
        """None without a grant on the whole project, or if the profile's limit forbids it."""
        views = f"`{project}`.`region-{region}`.INFORMATION_SCHEMA"
        try:
            with self._session.explained():
                found = self._session.run(_LISTING.format(views=views), region)[1]
                rows = sorted(map(tuple, found), key=lambda row: (*row[:2], *row[5:8]))
        except Refused:
            return None
        return [_from_rows(project, *each) for each in groupby(rows, lambda row: row[:5])]

    def _by_api(self, project: str, datasets: list[str]) -> list[Listed]:
        session = self._session

        def tables_in(name: str) -> list[Relation]:
            with suppress(Denied, NotFound), session.explained():
                dataset = bigquery.DatasetReference(project, name)
                tables = session.client.list_tables(dataset, page_size=1000, **session.options)
                return [Relation(project, name, table.table_id) for table in tables]
            return []

        places = [place for some in in_threads(tables_in, datasets) for place in some]
        found = in_threads(self.read_if_seen, places)
        return [each for each in found if each and each.relation.columns]

    def read_if_seen(self, relation: Relation) -> Listed | None:
        with suppress(Denied, NotFound):
            return self.read(relation)
        return None

    def read(self, relation: Relation) -> Listed:
        if len(self._recent) > 10 * THREADS:
            self._recent = {}
        self._recent[relation[:3]] = table = self.resource(relation)
        return _from_resource(table)

    def resource(self, relation: Relation) -> Json:
        with self._session.explained():
            table = self._session.client.get_table(reference(relation), **self._session.options)
        return dict(table.to_api_repr())

    def send(self, patch: Patch) -> None:
        self._session.retrying()(self._send, patch)

    def _send(self, patch: Patch) -> None:
        """The whole schema goes back as it came, and only if its etag is still the same."""
        table = self._recent.pop(patch.relation[:3], None) or self.resource(patch.relation)
        schema = copy.deepcopy(table["schema"])
        fields, present = dict(_walk(schema["fields"])), values_in(_from_resource(table))
        body: Json = {}
        for (path, name), (old, new) in patch.changes.items():
            if (now := present.get((path, name))) == new:
                continue
            if now != old or (path and path not in fields):
                raise Refused(f"{path or 'It'} was changed during the run. Run `lineage apply`.")
            if path:
                tags: Json = {"policyTags": {"names": [new] if new else []}}
                fields[path] |= tags if name else {"description": new or ""}
                body["schema"] = schema
            elif name:
                body.setdefault("labels", {})[name] = new
            else:
                body["description"] = new
        if body:
            known = {key: table[key] for key in ("tableReference", "etag")}
            with self._session.explained():
                changed = bigquery.Table.from_api_repr(known | body)
                self._session.client.update_table(changed, list(body), **self._session.options)


def reference(relation: Relation) -> Any:
    return bigquery.DatasetReference(relation.database, relation.schema).table(relation.name)


def in_threads(call: Callable[[T], U], items: Iterable[T]) -> list[U]:
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(call, items))


def values_in(listed: Listed) -> dict[Key, str | None]:
    relation = listed.relation
    values: dict[Key, str | None] = {(None, None): relation.comment}
    values |= {(each.name, None): each.comment for each in (*relation.columns, *relation.fields)}
    return values | {(column, name): value for (column, name), value in listed.tags.items()}


def _from_rows(project: str, head: tuple[Any, ...], rows: Iterable[tuple[Any, ...]]) -> Listed:
    dataset, name, kind, description, labels = head
    # An option's value is a literal, whose escapes are Python's too.
    comment = description and ast.literal_eval(description)
    table = Relation(project, dataset, name, kind, comment)
    return _listed(table, _LABEL.findall(labels or ""), (row[7:] for row in rows))


def _from_resource(table: Json) -> Listed:
    place = map(table["tableReference"].get, ("projectId", "datasetId", "tableId"))
    project, dataset, name = place
    fields = (
        (path, _type(each), each.get("description"), (each.get("policyTags") or {}).get("names"))
        for path, each in _walk(table.get("schema", {}).get("fields", ()))
    )
    relation = Relation(project, dataset, name, table["type"], table.get("description"))
    return _listed(relation, table.get("labels", {}).items(), fields)


def _listed(
    table: Relation, labels: Iterable[tuple[str, str]], fields: Iterable[tuple[Any, ...]]
) -> Listed:
    tags: TagsOn = {(None, key): value for key, value in labels}
    columns = []
    for path, data_type, description, policy_tags in fields:
        # Without sizes and constraints, which the two ways of reading do not give alike.
        plain = re.sub(r"\([\d, ]+\)| NOT NULL| COLLATE '[^']*'|`", "", data_type)
        columns.append(RelationColumn(path, plain, description or None))
        if policy_tags:  # A column takes one.
            tags[path, POLICY_TAG] = policy_tags[0]
    kind = table.kind.lower().replace("_", " ")
    relation = table._replace(
        kind=_KINDS.get(kind, kind),
        comment=table.comment or None,
        columns=tuple(each for each in columns if "." not in each.name),
        fields=tuple(sorted(each for each in columns if "." in each.name)),
    )
    return Listed(relation, tags)


def _walk(fields: Iterable[Json], prefix: str = "") -> Iterator[tuple[str, Json]]:
    for field in fields:
        yield prefix + field["name"], field
        yield from _walk(field.get("fields") or (), f"{prefix}{field['name']}.")


def _type(field: Json) -> str:
    name = _TYPES.get(field["type"]) or str(field["type"])
    if inner := field.get("fields"):
        name += "<" + ", ".join(f"{each['name']} {_type(each)}" for each in inner) + ">"
    elif element := field.get("rangeElementType"):
        name += f"<{element['type']}>"
    return f"ARRAY<{name}>" if field.get("mode") == "REPEATED" else name
