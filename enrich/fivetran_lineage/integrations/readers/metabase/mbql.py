"""Metabase's query language. Legacy MBQL and MBQL 5 are both read into the same stages."""

from typing import Any, NamedTuple

from fivetran_lineage.io.responses import Json


class Clause(NamedTuple):
    op: str
    options: Json
    args: list[Any]


class Join(NamedTuple):
    alias: str
    stages: list["Stage"]
    conditions: list[Any]
    #: "all", "none", or references.
    fields: Any


class Stage(NamedTuple):
    """It reads a table, a card, its own SQL, or else the stage before it."""

    table: int | None
    card: int | None
    native: Any
    tags: dict[str, Json]
    joins: list[Join]
    expressions: dict[str, Any]
    filters: list[Any]
    aggregations: list[Any]
    breakouts: list[Any]
    fields: list[Any]
    order: list[Any]
    is_limited: bool


def clause_of(raw: list[Any]) -> Clause:
    """MBQL 5 has the options second. Legacy MBQL has them last, if at all."""
    op, *args = raw
    if not isinstance(op, str):
        raise TypeError("a clause has no operator")
    if args and isinstance(args[0], dict):
        return Clause(op, args[0], args[1:])
    options = args.pop() if args and isinstance(args[-1], dict) else {}
    if op == "aggregation-options":
        inner = clause_of(args[0])
        return inner._replace(options=inner.options | options)
    return Clause(op, options, args)


def stages_of(query: Json) -> list[Stage]:
    """Of a card's query, a join, or a segment's or a measure's definition."""
    if "stages" in query:
        return [_stage(each) for each in query["stages"]]
    if isinstance(native := query.get("native"), dict) and query.get("type") != "query":
        return [_stage(native | {"native": native["query"]})]
    if isinstance(query.get("query"), dict):
        return stages_of(query["query"])
    inner = query.get("source-query")
    return [*(stages_of(inner) if inner else ()), _stage(query)]


def _stage(raw: Json) -> Stage:
    table, card = raw.get("source-table"), raw.get("source-card")
    if isinstance(table, str):
        card, table = int(table.removeprefix("card__")), None
    tags, expressions = raw.get("template-tags") or {}, raw.get("expressions") or {}
    if isinstance(expressions, list):
        expressions = {clause_of(e).options["lib/expression-name"]: e for e in expressions}
    return Stage(
        table,
        card,
        raw.get("native"),
        tags_of(tags),
        [_join(each) for each in raw.get("joins") or ()],
        expressions,
        _listed(raw.get("filters") or raw.get("filter")),
        _listed(raw.get("aggregation")),
        raw.get("breakout") or [],
        raw.get("fields") or [],
        raw.get("order-by") or [],
        raw.get("limit") is not None or bool(raw.get("page")),
    )


def tags_of(given: Any) -> dict[str, Json]:
    return dict(given) if isinstance(given, dict) else {tag["name"]: tag for tag in given or ()}


def _join(raw: Json) -> Join:
    source = {key: raw[key] for key in ("stages", "source-table", "source-query") if key in raw}
    conditions = _listed(raw.get("conditions") or raw["condition"])
    return Join(raw.get("alias") or "__join", stages_of(source), conditions, raw.get("fields"))


def _listed(given: Any) -> list[Any]:
    """One clause, or a list of them."""
    return [given] if given and isinstance(given[0], str) else list(given or ())
