"""Tests that hold upstream, and that the SQL provably carries downstream."""

from collections.abc import Iterator

import yaml

from fivetran_lineage.analysis.reports.document import Body, Request, Section, listing
from fivetran_lineage.analysis.views import LoadedView
from fivetran_lineage.dbt.annotations import column_entry
from fivetran_lineage.graph.model import Column, Kind
from fivetran_lineage.graph.order import tables_in_order
from fivetran_lineage.sql.inspection.keys import Promises, Prover
from fivetran_lineage.sql.inspection.qualified import Uninspectable, qualified
from fivetran_lineage.workspace.records import Records

_TESTS = ("not_null", "unique")


def report(records: Records, request: Request) -> Body:
    unchecked: list[tuple[str]] = []
    found = list(_suggestions(records, unchecked))
    models: dict[str, dict[Column, list[str]]] = {}
    for column, test in found:
        models.setdefault(records.nodes[column.table_id].name, {}).setdefault(column, []).append(
            test
        )
    adapter = records.manifest.adapter
    entries = [
        {
            "name": name,
            "columns": [
                column_entry(c.name, adapter) | {"data_tests": t} for c, t in tests.items()
            ],
        }
        for name, tests in sorted(models.items())
    ]
    about = "Each follows from the tests upstream and from the SQL's joins and grouping."
    sections = [
        listing(
            "Tests to add", about, ("Column", "Test"), sorted((c.column_id, t) for c, t in found)
        ),
        Section(
            "As dbt YAML",
            "If a model already has an entry in your YAML, add its tests to that entry.",
            code=yaml.safe_dump({"models": entries}, sort_keys=False, allow_unicode=True).strip(),
            language="yaml",
        ),
        listing("Models whose SQL could not be checked", "", ("Model",), sorted(unchecked)),
    ]
    return Body("Tests that should hold downstream", sections)


def _suggestions(records: Records, unchecked: list[tuple[str]]) -> Iterator[tuple[Column, str]]:
    index, (trusted, declared) = records.index, _tested(records)
    view, known = LoadedView(index, records.sql, records.manifest.dialect), dict[str, Promises]()
    for id in tables_in_order(index, index.graph.tables):
        table, proved = index.graph.tables[id], Promises()
        # An incremental model or a snapshot also holds the rows of earlier runs.
        if (
            id in records.sql
            and table.kind == Kind.MODEL
            and table.materialization != "incremental"
        ):
            try:
                query = qualified(records.sql[id], view.dialect, view.schema_of)
                proved = Prover(query, lambda each: known.get(each.id, Promises())).promises
            except Uninspectable:
                unchecked.append((id,))
        not_null, keys = set(proved.not_null), set(proved.keys)
        for column in index.columns_of(id):
            name, key = column.name.lower(), frozenset([column.name.lower()])
            for test, holds in zip(
                _TESTS, (name in proved.not_null, key in proved.keys), strict=True
            ):
                if holds and (column.column_id, test) not in declared and _is_ours(records, id):
                    yield column, test
            not_null |= key if (column.column_id, "not_null") in trusted else set()
            keys |= {key} if (column.column_id, "unique") in trusted else set()
        known[id] = Promises(frozenset(not_null), frozenset(keys))


def _is_ours(records: Records, id: str) -> bool:
    node = records.nodes.get(id)
    return bool(node and not node.is_ephemeral and not records.index.graph.tables[id].is_foreign)


def _tested(records: Records) -> tuple[set[tuple[str, str]], set[tuple[str, str]]]:
    """The tests that stop a build on any bad row, and all tests."""
    trusted, declared = set(), set()
    for id, node in records.nodes.items():
        about, config = node.raw.get("test_metadata") or {}, node.config
        columns = [
            each for each in records.index.inputs_of(id) if each in records.index.graph.columns
        ]
        name = str((about.get("kwargs") or {}).get("column_name")).strip('"').lower()
        if about.get("name") in _TESTS and not about.get("namespace"):
            pairs = {
                (c, about["name"])
                for c in columns
                if records.index.graph.columns[c].name.lower() == name
            }
            declared |= pairs
            is_strict = str(config.get("severity", "error")).lower() == "error"
            if is_strict and not config.get("where") and config.get("error_if", "!= 0") == "!= 0":
                trusted |= pairs
    return trusted, declared
