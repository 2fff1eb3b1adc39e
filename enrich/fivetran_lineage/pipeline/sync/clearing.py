"""Clears the store and our caches of secrets that were stored before they were known as such.

Comments and catalogs follow at the next `apply` and `publish`, which find their texts changed.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import md5
from pathlib import Path
from typing import NamedTuple

from fivetran_lineage.dbt.sides import sides_in
from fivetran_lineage.dbt.trace_cache import FILE_NAME
from fivetran_lineage.graph.fingerprint import digest
from fivetran_lineage.graph.ids import split_column_id
from fivetran_lineage.graph.model import Dependency
from fivetran_lineage.graph.moves import Moves
from fivetran_lineage.io.wording import count
from fivetran_lineage.pipeline.derive.frontier import Changes, derive, index_if_needed
from fivetran_lineage.pipeline.derive.stored import StoredGraph
from fivetran_lineage.pipeline.sync.incremental_models import read_sides
from fivetran_lineage.sql.secrets.looks import HIDDEN, is_distinctive
from fivetran_lineage.sql.secrets.scrubber import Scrubber
from fivetran_lineage.sql.secrets.striking import STRUCK, Striker, secrets_in_prose, strings_in
from fivetran_lineage.store.audit_log import entries, redact
from fivetran_lineage.store.graph import LIVE, last_sync
from fivetran_lineage.store.hashes import GRAPH, INPUTS, OUTDATED, look_again
from fivetran_lineage.store.runs import PLAIN_TABLES
from fivetran_lineage.store.store import Store
from fivetran_lineage.workspace.synced import read_sql
from fivetran_lineage.workspace.workspace import Workspace

#: Raise it when more counts as a secret, and each store is searched once more.
_RULES = 1


class _Scrubbed(NamedTuple):
    rules_version: int


class _Place(NamedTuple):
    texts: tuple[str, ...]
    key: str = "row_id"
    #: What its `row_id` is a hash of, if not of the whole row. It must not be one of a secret.
    hashed: tuple[str, ...] | None = None
    mark: str = HIDDEN


_PLACES = {
    "traced_sql": _Place(("sql_text",)),
    "incremental_sql": _Place(("first_sql", "later_sql")),
    "graph_edges": _Place(("expression", "discloses")),
    "dbt_parts": _Place(("part",)),
    "table_lineage": _Place(("passed_on",)),
    "table_facts": _Place(("facts",)),
    "dbt_tables": _Place(("claims",)),
    "graph_gaps": _Place(("reason",)),
    "readings": _Place(("fields",)),
    "drafts": _Place(("text", "flag"), "description_id"),
    "suggestions": _Place(("text", "flag")),
    "reviews": _Place(("edited_text", "note"), "description_id"),
    "decisions": _Place(("seen_text", "edited_text", "note", "outcome"), "description_id"),
    "llm_replies": _Place(("text", "problem", "flag"), "input_hash"),
    "remarks": _Place(("reason",), hashed=()),
    "findings": _Place(("message", "fix")),
    "change_impacts": _Place(("reason",)),
    "wanted_comments": _Place(("text",)),
    "written_comments": _Place(("text",), mark=STRUCK),
    "published": _Place(("content",), hashed=(), mark=STRUCK),
    "unconfirmed": _Place(
        ("content",), hashed=("target", "destination", "item_key", "content"), mark=STRUCK
    ),
}


def is_unsearched(store: Store) -> bool:
    """Whether it was filled under rules that let more through."""
    versions = store.read("scrubbed", _Scrubbed)
    return not versions or max(versions).rules_version < _RULES


def clear_secrets(workspace: Workspace) -> list[str]:
    """Returns a warning if it struck any. Comes before anything reads the stored SQL."""
    store = workspace.store
    is_due = is_unsearched(store)
    if not is_due and not holds_known_secret(workspace):
        with store.writing():  # It sends nothing, unless a killed run left struck rows to delete.
            return []
    with store.writing():
        secrets = _all_secrets(workspace) if last_sync(store) else set()
        in_ids = _in_column_ids(store, secrets)
        rows = 0
        if striker := Striker(secrets | in_ids, _public(workspace)):
            with _keeping_fingerprints(store, striker):
                rows += sum(_clear(store, name, place, striker) for name, place in _PLACES.items())
                rows += _clear_ids(workspace, Striker(in_ids)) if in_ids else 0
            rows += redact(store, striker.strike)
            if rows:  # Texts have changed in place, which no hash shows.
                look_again(store, [id for (id,) in store.select("graph_tables", ["table_id"])])
            store.erase_dead_rows()
            _clear_caches(workspace.project.target_dir, striker)
        if is_due:
            store.replace("scrubbed", _Scrubbed, [_Scrubbed(_RULES)])
    if not rows:
        return []
    return [
        f"Salts or keys from your SQL were removed from {count(rows, 'row')} of the store. Run "
        "`lineage apply` and `lineage publish` to replace them in comments and catalogs. Then "
        "change those secrets, since backups and whatever was sent earlier still hold them."
    ]


@contextmanager
def _keeping_fingerprints(store: Store, striker: Striker) -> Iterator[None]:
    """Striking secrets from the stored edges changes no text's meaning."""
    index_if_needed(graph := StoredGraph(store))
    edges = store.stream("graph_edges", ["to_id", "expression"], f"{LIVE} and expression <> ''")
    ids = {id for id, expression in edges if striker.strike(expression) != expression}
    yield
    graph, ids = StoredGraph(store), {striker.strike(id) if "'" in id else id for id in ids}
    for step in (INPUTS, GRAPH):  # The next sync compares each table with what is stored now.
        graph.hashes.update(step, dict.fromkeys(graph.hashes[step], OUTDATED))
    derive(graph, Changes(graph.table_ids_of(ids), same_meaning=graph.meanings(ids, (), Moves())))


def holds_known_secret(workspace: Workspace) -> bool:
    """A stored literal becomes one when a later model hashes it, or a variable names it."""
    store, found = workspace.store, workspace.manifest.secrets.found
    if not found:
        return False
    sides = (sql for each in read_sides(store).values() for sql in each[2:])
    stored = "\n".join([*read_sql(store).values(), *sides])
    if Striker([each for each in found if each in stored], _public(workspace)).is_in(stored):
        return True
    # A hook's SQL is stored only in its edges.
    rows = store.select("graph_edges", ["distinct expression"], "expression is not null")
    shown = "\n".join(expression for (expression,) in rows)
    present = [each for each in found if each in shown and is_distinctive(each)]
    return Striker(present, _public(workspace)).is_in(shown)


def _in_column_ids(store: Store, secrets: set[str]) -> set[str]:
    """DuckDB names a column that has no alias after its expression. Its id is in lower case."""
    has_quote = "name like " + store.warehouse.literal("%'%")
    names = store.select("graph_columns", ["name"], has_quote) if secrets else ()
    found = {each for (name,) in names for each in secrets if f"'{each}'" in name}
    return found | set(map(str.lower, found))


def _clear_ids(workspace: Workspace, striker: Striker) -> int:
    rows = 0
    for name, table in workspace.layout.tables.items():
        texts = [column for column, kind in table.columns.items() if kind == "text"]
        if name not in (*PLAIN_TABLES, "audit_log"):
            place = _PLACES.get(name, _Place((), texts[0], hashed=()))
            rows += _clear(workspace.store, name, place._replace(texts=tuple(texts)), striker)
    return rows


def _public(workspace: Workspace) -> str:
    manifest = workspace.manifest
    sides = (sql for each in sides_in(manifest) for sql in each[2:])
    nodes = manifest.users_nodes("model", "snapshot")
    return "\n".join([*(node.sql or "" for node in nodes if node.has_sql), *sides])


def _all_secrets(workspace: Workspace) -> set[str]:
    """Those of the project, and those of any SQL that it used to have."""
    store, manifest = workspace.store, workspace.manifest
    owners = {node.id: node.unique_id for node in manifest.users_nodes("model", "snapshot")}
    scrubber = manifest.secrets.fork()
    for parent, child in store.read("graph_dependencies", Dependency):
        scrubber.add_parent(owners.get(child, child), owners.get(parent, parent))
    sql = {*read_sql(store).items()}
    sql.update((id, text) for id, sides in read_sides(store).items() for text in sides[2:])
    found: set[str] = set()
    for entry in entries(store):
        for key, text in strings_in([entry.detail, entry.prompt, entry.reply]):
            if key == "sql":
                sql.add((_table_of(entry.subject_ids, owners), text.removesuffix(" …")))
            else:
                found.update(secrets_in_prose(text))
    for (text,) in store.select("graph_edges", ["distinct expression"], "expression is not null"):
        sql.add((f"excerpt {text}", text.removesuffix("...")))
    _search(scrubber, [(owners.get(id, id), text) for id, text in sorted(sql)])
    found.update(each for text in _prose(store) for each in secrets_in_prose(text))
    return {each for each in found | scrubber.found if STRUCK not in each}


def _search(scrubber: Scrubber, texts: list[tuple[str, str]]) -> None:
    scrubber.read(texts)
    for owner, text in texts:
        scrubber.hide(owner, text)


def _table_of(subject_ids: str | None, tables: Mapping[str, str]) -> str:
    id = ""
    with suppress(ValueError, LookupError, TypeError):
        id = str(json.loads(subject_ids or "")[0])
    return id if id in tables or id.count(".") < 3 else split_column_id(id)[0]


def _prose(store: Store) -> Iterator[str]:
    for name, place in _PLACES.items():
        if not name.endswith("_sql"):
            for row in store.stream(name, place.texts):
                yield from (text for _, text in strings_in(list(row)))


def _clear(store: Store, name: str, place: _Place, striker: Striker) -> int:
    """Rows are replaced by their keys, since a condition on a text would be logged as a query."""
    if name in PLAIN_TABLES:
        return _clear_in_place(store, name, place, striker)
    keys = {
        key
        for key, *texts in store.stream(name, [place.key, *place.texts])
        if key and any(text and striker.strike(text, place.mark) != text for text in texts)
    }
    columns = [column.name.lower() for column in store.relation(name).columns]
    for condition in store.warehouse.in_conditions(place.key, sorted(keys)):
        rows = [
            dict(zip(columns, row, strict=True)) for row in store.select(name, columns, condition)
        ]
        for row in rows:
            row |= {c: striker.strike(row[c], place.mark) for c in place.texts if row[c]}
            if place.key == "row_id" and place.hashed != ():
                row["row_id"] = digest(*(row[c] for c in place.hashed or columns if c != "row_id"))
        store.delete_where(name, condition)
        store.insert(name, columns, [tuple(row.values()) for row in rows])
    return len(keys)


def _clear_in_place(store: Store, name: str, place: _Place, striker: Striker) -> int:
    """Among the rows of one key, a text is named by too little of its hash to give it away."""
    literal, keys = store.warehouse.literal, set()
    for key, *texts in store.select(name, [place.key, *place.texts]):
        for column, text in zip(place.texts, texts, strict=True):
            if text and (struck := striker.strike(text, place.mark)) != text:
                start = md5(text.encode(), usedforsecurity=False).hexdigest()[:6]
                store.update_in_place(
                    name,
                    f"{column} = {literal(struck)}",
                    f"{store.long_texts.holds(place.key, key)} "
                    f"and substring({store.warehouse.md5(column)}, 1, 6) = '{start}'",
                )
                keys.add(key)
    return len(keys)


def _clear_caches(folder: Path, striker: Striker) -> None:
    for path in (folder / FILE_NAME, *folder.glob("lineage_*.json"), *folder.glob("lineage*.html")):
        with suppress(OSError):
            if path.name == FILE_NAME or striker.is_in(path.read_text("utf-8", "replace")):
                path.unlink()
