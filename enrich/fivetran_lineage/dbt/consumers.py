"""Tests and exposures: what reads the tables without building one."""

import re
from typing import NamedTuple

from fivetran_lineage.dbt.manifest import Node, unquoted
from fivetran_lineage.dbt.tracing import ProjectTracer
from fivetran_lineage.graph.ids import column_ids

#: dbt's own tests read the columns that they are given, so their SQL need not be parsed.
_BUILT_IN = ("not_null", "unique", "accepted_values", "relationships")
_ONE_COLUMN = re.compile(r'[^\W\d][\w$]*|"[^"]+"|`[^`]+`')
_QUOTED_WORD = re.compile(r"""['"]([^'"]+)['"]""")


class Consumer(NamedTuple):
    node: Node
    tables: list[str]
    columns: list[str]
    gaps: list[str]


def find_consumers(tracer: ProjectTracer) -> list[Consumer]:
    consumers, to_trace = [], {}
    for node in tracer.manifest.users_nodes("test", "exposure"):
        if not tracer.covers(node.id):
            continue
        consumer = Consumer(node, tracer.parents(node), [], [])
        consumers.append(consumer)
        if node.kind == "test" and not _read_arguments(tracer, consumer):
            if node.sql:
                # What a test selects goes nowhere, so a star over an unknown table is no gap.
                to_trace[node.id] = node, tracer.request(node).selecting("1")
            else:
                consumer.gaps.append("it is not compiled, so it may read more columns")
    statements = tracer.trace_queries(to_trace)
    for consumer in consumers:
        if statement := statements.get(consumer.node.id):
            consumer.tables.extend(statement.tables)
            consumer.columns.extend(statement.named)
            consumer.gaps.extend(statement.gaps)
    return consumers


def _read_arguments(tracer: ProjectTracer, consumer: Consumer) -> bool:
    """Adds the columns that a test is given, and tells whether it reads no others."""
    test = consumer.node
    about = test.raw.get("test_metadata") or {}
    arguments = about.get("kwargs") or {}
    table = _tested_table(tracer, test, str(arguments.get("model")))
    if not table:
        return False
    is_built_in = about.get("name") in _BUILT_IN and not about.get("namespace")
    given = [(table, arguments.get("column_name") or test.raw.get("column_name"))]
    if is_built_in and about["name"] == "relationships":
        other = next((id for id in consumer.tables if id != table), table)
        given.append((other, arguments.get("field")))
    plain = [
        (id, unquoted(str(name))) for id, name in given if _ONE_COLUMN.fullmatch(str(name or ""))
    ]
    for id, name in plain:
        if column := _column_id(tracer, id, name):
            consumer.columns.append(column)
        elif is_built_in:
            consumer.gaps.append(f"it tests the column {name}, which is not in {id}")
    return is_built_in and len(plain) == len(given) and not test.config.get("where")


def _tested_table(tracer: ProjectTracer, test: Node, model: str) -> str | None:
    """`model` is the test's argument, as in "{{ get_where_subquery(ref('orders')) }}"."""
    if attached := tracer.manifest.nodes.get(test.raw.get("attached_node") or ""):
        return attached.id
    # Only a model's test names its node, and only since dbt 1.5.
    parents = tracer.manifest.parents_of(test)
    if len(parents) > 1:
        words = _QUOTED_WORD.findall(model)
        parents = [
            parent
            for parent in parents
            if words[-1:] == [parent.name]
            and parent.raw.get("source_name") == (words[0] if "source(" in model else None)
        ]
    return parents[0].id if len(parents) == 1 else None


def _column_id(tracer: ProjectTracer, table: str, name: str) -> str | None:
    """None if the table is known to lack the column."""
    schema = tracer.schemas.get(table)
    lowered = name.lower()
    spellings = [known for known in schema.columns if known.lower() == lowered] if schema else []
    if not spellings:
        return None if schema and schema.complete else column_ids(table, [name])[0]
    ids = dict(zip(spellings, column_ids(table, spellings), strict=True))
    return ids.get(name) or ids.get(tracer.rules.fold(name)) or ids[spellings[0]]
