"""What a project's tests, constraints and semantic models say of its columns."""

import json
import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from fivetran_lineage.dbt.manifest import Manifest, Node, unquoted
from fivetran_lineage.io.responses import Json
from fivetran_lineage.sql.secrets.striking import without_secrets

_ONE_COLUMN = re.compile(r'[^\W\d][\w$]*|"[^"]+"|`[^`]+`')
_CALL = re.compile(r"\b(ref|source)\s*\(([^()]*)\)")
_QUOTED_WORD = re.compile(r"""['"]([^'"]+)['"]""")
_FOREIGN_KEY = re.compile(r"""(\w+)["`]?\s*\(\s*["`]?(\w+)["`]?\s*\)\s*""")
#: Other warehouses take a constraint's word for it.
_ENFORCING = ("postgres", "duckdb")


class ClaimKind(StrEnum):
    UNIQUE = "unique"
    #: As `UNIQUE`, and null counts as a value.
    GRAIN = "grain"
    NOT_NULL = "not_null"
    VALUES = "values"
    REFERS = "refers"
    CHECK = "check"
    MEASURE = "measure"
    #: A hook writes to the table, so its SQL does not tell all.
    WRITTEN = "written"


class Claim(NamedTuple):
    table_id: str
    kind: str
    #: In lower case.
    columns: tuple[str, ...] = ()
    #: Literals as SQL. For a reference, a table's name and a column's.
    values: tuple[str, ...] = ()
    #: True if a build fails on any row that breaks it.
    is_proved: bool = False
    #: True if it is said of some rows only.
    is_partial: bool = False


def claims_of(manifest: Manifest, node: Node) -> list[Claim]:
    """Those that a node makes, of itself or of others. One that cannot be read is left out."""
    find = {"test": _of_test, "semantic_model": _of_semantic_model, "metric": _of_metric}
    try:
        found = list(find.get(node.kind, _of_constraints)(manifest, node))
    except (AttributeError, TypeError, KeyError):
        return []
    secrets = manifest.secrets.found
    return [
        claim
        for claim in found
        if claim.columns
        and all(claim.columns)
        and not any("{{" in v or without_secrets(v, secrets) != v for v in claim.values)
    ]


def claims_as_json(claims: list[Claim]) -> str | None:
    return json.dumps(claims, separators=(",", ":")) if claims else None


def claims_from_json(text: str | None) -> Iterator[Claim]:
    for table_id, kind, columns, values, *flags in json.loads(text or "[]"):
        yield Claim(table_id, kind, tuple(columns), tuple(values), *flags)


def _of_test(manifest: Manifest, test: Node) -> Iterator[Claim]:
    about, config = test.raw.get("test_metadata") or {}, test.config
    given = about.get("kwargs") or {}
    table = manifest.nodes.get(test.raw.get("attached_node") or "")
    if not (table := table or _called(manifest, test, given.get("model"))):
        return
    is_partial = bool(config.get("where") or given.get("row_condition"))
    is_strict = (
        str(config.get("severity") or "error").lower() == "error"
        and "".join(str(config.get("error_if") or "!=0").split()) in ("!=0", ">0", ">=1")
        and str(config.get("fail_calc") or "count(*)") == "count(*)"
    )
    column = _column(given.get("column_name") or test.raw.get("column_name"))
    claim = Claim(table.id, "", (column,), (), is_strict and not is_partial, is_partial)
    name, is_built_in = about.get("name"), about.get("namespace") in (None, "", "dbt")
    if name == "unique_combination_of_columns":
        columns = tuple(map(_column, _listed(given.get("combination_of_columns"))))
        yield claim._replace(kind=ClaimKind.GRAIN, columns=columns)
    elif is_built_in and name in (ClaimKind.UNIQUE, ClaimKind.NOT_NULL):
        yield claim._replace(kind=name)
    elif is_built_in and name == "accepted_values" and (values := _listed(given.get("values"))):
        is_quoted = given.get("quote") is not False
        texts = (_literal(each) if is_quoted else str(each) for each in values)
        yield claim._replace(kind=ClaimKind.VALUES, values=tuple(texts))
    elif is_built_in and name == "relationships":
        other, field = _called(manifest, test, given.get("to")), _column(given.get("field"))
        if other and field:
            yield claim._replace(kind=ClaimKind.REFERS, values=(other.name, field))


def _of_constraints(manifest: Manifest, node: Node) -> Iterator[Claim]:
    has_contract = (node.raw.get("contract") or node.config.get("contract") or {}).get("enforced")
    is_table = node.materialization in ("table", "incremental")
    is_proved = bool(has_contract) and is_table and manifest.adapter in _ENFORCING
    constraints = [(each, each.get("columns") or []) for each in node.raw.get("constraints") or []]
    for name, column in (node.raw.get("columns") or {}).items():
        constraints += [(each, [name]) for each in column.get("constraints") or []]
    for constraint, names in constraints:
        columns = tuple(unquoted(name).lower() for name in names)
        claim, kind = Claim(node.id, "", columns, (), is_proved), constraint.get("type")
        if kind in ("primary_key", "unique"):
            yield claim._replace(kind=ClaimKind.UNIQUE if kind == "unique" else ClaimKind.GRAIN)
        if kind in ("primary_key", "not_null"):
            yield from (claim._replace(kind=ClaimKind.NOT_NULL, columns=(c,)) for c in columns)
        if kind == "check" and len(columns) == 1 and constraint.get("expression"):
            yield claim._replace(kind=ClaimKind.CHECK, values=(constraint["expression"].strip(),))
        if kind == "foreign_key":
            for name, target in zip(columns, _targets(manifest, node, constraint), strict=False):
                yield claim._replace(kind=ClaimKind.REFERS, columns=(name,), values=target)


def _targets(manifest: Manifest, node: Node, constraint: Json) -> list[tuple[str, str]]:
    if to := constraint.get("to"):  # Compiling turns its `ref` into a relation's name.
        other = _called(manifest, node, to)
        table = other.name if other else unquoted(to.rpartition(".")[2])
        return [(table, unquoted(name).lower()) for name in constraint.get("to_columns") or []]
    found = _FOREIGN_KEY.search(constraint.get("expression") or "")
    return [(found[1], found[2].lower())] if found else []


def _of_semantic_model(manifest: Manifest, node: Node) -> Iterator[Claim]:
    if not (table := next(iter(manifest.parents_of(node)), None)):
        return
    for entity in node.raw.get("entities") or []:
        columns = (_column(entity.get("expr") or entity["name"]),)
        if entity.get("type") in ("primary", "unique"):
            yield Claim(table.id, ClaimKind.UNIQUE, columns)
        elif entity.get("type") == "foreign":
            for target in _entities_named(manifest, entity["name"]):
                yield Claim(table.id, ClaimKind.REFERS, columns, target)
    for measure in node.raw.get("measures") or []:
        columns = (_column(measure.get("expr") or measure["name"]),)
        yield Claim(table.id, ClaimKind.MEASURE, columns, (measure["name"], str(measure["agg"])))


def _entities_named(manifest: Manifest, name: str) -> Iterator[tuple[str, str]]:
    for item in manifest.semantic_layer.values():
        for entity in item.get("entities") or []:
            if entity["name"] == name and entity.get("type") == "primary":
                column = _column(entity.get("expr") or name)
                parents = (manifest.nodes.get(id) for id in item["depends_on"]["nodes"])
                yield from ((each.name, column) for each in parents if each and column)


def _of_metric(manifest: Manifest, node: Node) -> Iterator[Claim]:
    """Before dbt 1.6 and from 1.12 on, a metric can aggregate a column itself."""
    raw, params = node.raw, node.raw.get("type_params") or {}
    own = params.get("metric_aggregation_params") or {}
    how = own.get("agg") or raw.get("calculation_method") or (raw.get("sql") and raw.get("type"))
    read = params.get("expr") or own.get("expr") or raw.get("expression") or raw.get("sql")
    layer = manifest.semantic_layer
    ids = [id for each in node.depends_on for id in _parents(layer.get(each)) or [each]]
    is_partial = bool(raw.get("filter") or raw.get("filters"))
    for table in filter(None, map(manifest.nodes.get, ids)) if how else ():
        values = (node.name, str(how))
        yield Claim(table.id, ClaimKind.MEASURE, (_column(read),), values, False, is_partial)


def _parents(item: Json | None) -> list[str]:
    return list(((item or {}).get("depends_on") or {}).get("nodes") or [])


def _called(manifest: Manifest, node: Node, jinja: object) -> Node | None:
    """The table that the `ref` or `source` in an argument names."""
    if not (call := _CALL.search(str(jinja))):
        return None
    names = _QUOTED_WORD.findall(re.split(r",\s*v(?:ersion)?\s*=", call[2])[0])
    source = names[0] if call[1] == "source" and names else None
    found = [
        parent
        for parent in manifest.parents_of(node)
        if names[-1:] == [parent.name] and parent.raw.get("source_name") == source
    ]
    return found[0] if len(found) == 1 else None


def _column(given: object) -> str:
    """Empty for an expression."""
    text = str(given or "").strip()
    return unquoted(text).lower() if _ONE_COLUMN.fullmatch(text) else ""


def _listed(given: object) -> list[object]:
    return given if isinstance(given, list) else []


def _literal(value: object) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value).lower()
