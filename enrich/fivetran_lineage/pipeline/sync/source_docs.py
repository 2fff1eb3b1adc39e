"""What people wrote elsewhere about landed columns: in a Fivetran package, or at the source."""

from collections.abc import Iterator
from pathlib import Path

from fivetran_lineage.dbt.manifest import SourceDocs
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.io.files import read_text
from fivetran_lineage.workspace.workspace import Workspace


def source_docs(workspace: Workspace, warnings: list[str]) -> dict[str, str]:
    """By the id of a landed table or column. The company's own words outrank a package's."""
    texts = dict(_of_packages(workspace))
    for connection, path in workspace.settings.fivetran.source_comments.items():
        found = dict(
            _of_dump(workspace, connection, workspace.project.directory / path.expanduser())
        )
        if not found:
            warnings.append(
                f"{path} has no comment on a table that the connection '{connection}' lands. "
                "Check the name under fivetran.source_comments, and that the dump has comments."
            )
        texts |= found
    return {id: text.strip() for id, text in texts.items() if text.strip()}


def _of_packages(workspace: Workspace) -> Iterator[tuple[str, str]]:
    """A package's sources name one connection, and its words hold for all of that connector."""
    by_table: dict[str, list[SourceDocs]] = {}
    for docs in workspace.manifest.package_docs:
        by_table.setdefault(docs.table, []).append(docs)
    fields = ["distinct to_table_id", "source_system", "connection_name"]
    for id, system, connection in workspace.store.select("landings", fields) if by_table else ():
        # With no word from Fivetran, a connection is known by its name alone.
        connector = f"{connection if system == 'fivetran' else system}_"
        relation = workspace.catalog.get(id)
        for docs in by_table.get(relation.name.lower(), ()) if relation else ():
            if relation and connector.startswith(docs.package.removesuffix("_source") + "_"):
                columns = relation.columns_by_id().items()
                said = {id: None, **{each: column.name.lower() for each, column in columns}}
                yield from ((each, docs.texts[n]) for each, n in said.items() if n in docs.texts)


def _of_dump(workspace: Workspace, connection: str, path: Path) -> Iterator[tuple[str, str]]:
    from fivetran_lineage.integrations.readers.sql.comments import comments_in

    if not path.is_file():
        raise InputError(
            f"fivetran.source_comments names {path}, which is not a file. Correct it in "
            "lineage.yml."
        )
    fields = [
        "source_system",
        "source_schema",
        "source_table",
        "source_column",
        "to_table_id",
        "to_id",
    ]
    of_it = f"connection_name = {workspace.store.warehouse.literal(connection)}"
    rows = workspace.store.select("landings", fields, f"{of_it} and source_table is not null")
    texts = (
        {each[:3]: each.text for each in comments_in(read_text(path), rows[0][0])} if rows else {}
    )
    schemas: dict[str, set[str | None]] = {}
    for _, schema, table, *_ in rows:
        schemas.setdefault(table.lower(), set()).add(schema)
    for _, schema, table, column, table_id, column_id in sorted(rows, key=str):
        # A dump that names no schema speaks of a table only if the connection has one of that name.
        places = [schema and schema.lower(), *[None] * (len(schemas[table.lower()]) == 1)]
        for id, name in [(table_id, None), *([(column_id, column.lower())] if column else [])]:
            found = (texts.get((place, table.lower(), name)) for place in places)
            if id and (text := next(filter(None, found), None)):
                yield id, text
