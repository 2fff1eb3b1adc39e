"""Metabase, from saved replies and from a mock of its API."""

import json

import pytest
from fivetran_lineage.io.errors import InputError, LineageError

from tests.support.ingest import ingest
from tests.support.metabase import ANA, Metabase, card, dashboard, database, table
from tests.support.server import serving

TABLES = {"DW.MART.ORDERS": "ID WHO TOTAL DAY", "DW.MART.USERS": "ID EMAIL SSN PREFS"}
ID, WHO, TOTAL, DAY, USER, EMAIL, SSN, PREFS, OLD, THEME = (
    ["field", number, None] for number in (10, 11, 12, 13, 20, 21, 22, 23, 24, 25)
)
ORDERS, USERS = {"source-table": 1}, {"source-table": 2}
PAID = [">", TOTAL, 0]
JOIN = USERS | {"alias": "U", "condition": ["=", WHO, ["field", 20, {"join-alias": "U"}]]}
JOINED = {"orders.who> join", "users.id> join"}
_USERS = table(
    2,
    "USERS",
    "ID EMAIL SSN PREFS OLD THEME",
    SSN={"visibility_type": "sensitive"},
    OLD={"visibility_type": "retired"},
    THEME={"nfc_path": ["PREFS", "theme"]},
)
_ORDERS = table(1, "ORDERS", "ID WHO TOTAL DAY", WHO={"fk_target_field_id": 20})
SHARED = {
    "database": [
        database(1, "snowflake", [_ORDERS, _USERS], db="DW"),
        database(2, "mysql", [table(3, "orders", "id", None)], dbname="shop"),
        database(3, "mongo", []),
        database(4, "h2", [table(4, "T", "A")], db="file:/x;PASSWORD=hunter2"),
    ],
    "segment": [{"id": 1, "definition": ORDERS | {"filter": PAID}}],
    "measure": [{"id": 1, "definition": {"stages": [ORDERS | {"aggregation": [["max", DAY]]}]}}],
    "legacy-metric": [{"id": 2, "definition": ORDERS | {"aggregation": [["avg", TOTAL]]}}],
    "snippet": [
        {"id": 1, "name": "outer", "content": "{{snippet: inner}} and id > 0"},
        {"id": 2, "name": "inner", "content": "total > 0"},
        {"id": 3, "name": "loop", "content": "{{snippet: loop}}"},
    ],
}
#: Cards that others read.
SOURCES = [
    card(2, ORDERS | {"joins": [JOIN | {"fields": "all"}]}, type="model"),
    card(3, ORDERS | {"aggregation": [["sum", TOTAL]], "filter": ["not-null", DAY]}, type="metric"),
    card(4, {"native": "select email from users"}, archived=True),
]


def named(name, **options):
    return ["field", name, {"base-type": "type/Text"} | options]


def into(found, node):
    """The edges into a node and its columns, as in "orders.id>ID identity"."""
    return {
        f"{e.from_id.removeprefix('dw.mart.').removeprefix('metabase://cards/Q ')}"
        f">{e.to_id.removeprefix(node).lstrip('/')} {e.role}{' masked' * e.masking}"
        for e in found.graph.edges
        if e.to_id.startswith(node)
    }


@pytest.fixture
def read(tmp_path):
    def read(*cards, boards=(), tables=TABLES, earlier=None):
        lists = SHARED | {"card": [*cards, *SOURCES], "dashboard": boards}
        (tmp_path / "all.json").write_text(json.dumps(lists))
        found = ingest("metabase", tmp_path / "all.json", tables, earlier=earlier)
        assert "hunter2" not in repr(found.reading).lower()
        found.first = into(found, "metabase://cards/Q (1)")
        return found

    return read


def in_mbql5(given):
    """The same stage or clause, as version 57 and later send it."""
    if isinstance(given, list) and given and isinstance(given[0], str):
        op, *args = given
        options = (args.pop() or {}) if args and isinstance(args[-1], dict | None) else {}
        if op == "aggregation-options":
            op, _, *args = in_mbql5(args[0])
            return [op, options, *args]
        args += [options.get("default")] if op == "case" else []
        return [op, {k: v for k, v in options.items() if k != "default"}, *map(in_mbql5, args)]
    if not isinstance(given, dict):
        return [*map(in_mbql5, given)] if isinstance(given, list) else given
    stage = {key: in_mbql5(value) for key, value in given.items() if key != "expressions"}
    stages = stage.pop("source-query", [])
    if isinstance(stage.get("source-table"), str):
        stage["source-card"] = int(stage.pop("source-table")[6:])
    for one in {"filter", "condition"} & {*stage}:
        stage[f"{one}s"] = [stage.pop(one)]
    for name, clause in given.get("expressions", {}).items():
        op, options, *args = in_mbql5(clause)
        stage.setdefault("expressions", []).append(
            [op, options | {"lib/expression-name": name}, *args]
        )
    if "alias" in stage:
        return stage | {"stages": [{"source-table": stage.pop("source-table")}]}
    return [*stages, stage]


BUILT = {
    "every visible column": (
        USERS,
        {
            *(f"users.{c.lower()}>{c} identity" for c in ("ID", "EMAIL", "PREFS")),
            "users.prefs>THEME transformation",
        },
    ),
    "a hidden field that is named": (USERS | {"fields": [SSN]}, {"users.ssn>SSN identity"}),
    "aggregations": (
        ORDERS
        | {
            "breakout": [["field", 13, {"temporal-unit": "month"}]],
            "aggregation": [
                ["sum", TOTAL],
                ["sum-where", ID, PAID],
                ["cum-sum", TOTAL],
                ["count"],
                ["distinct", WHO],
                ["aggregation-options", ["/", ["max", TOTAL], ["count", ID]], {"name": "Each"}],
            ],
        },
        {
            "orders.day>DAY transformation",
            "orders.day> group_by",
            "orders.total>sum aggregation",
            "orders.id>sum-where aggregation",
            "orders.total>sum-where conditional",
            "orders.total>sum_2 aggregation",
            "orders.day>sum_2 window",
            "orders.who>count_2 aggregation masked",
            "orders.total>Each aggregation",
            "orders.id>Each aggregation masked",
        },
    ),
    "expressions": (
        ORDERS
        | {
            "expressions": {
                "B": ["concat", ["expression", "A"], "hunter2"],
                "A": ["case", [[PAID, WHO]], {"default": ID}],
            },
            "fields": [["expression", "B"]],
            "order-by": [["asc", DAY]],
        },
        {
            "orders.total>B conditional",
            "orders.who>B transformation",
            "orders.id>B transformation",
            "orders.day> unused",
        },
    ),
    "bins, a segment and a limit": (
        ORDERS
        | {
            "breakout": [["field", 10, {"binning": {"strategy": "default"}}]],
            "aggregation": [["measure", 1]],
            "filter": ["segment", 1],
            "order-by": [["desc", ["aggregation", 0]]],
            "limit": 5,
        },
        {
            "orders.id>ID transformation",
            "orders.id> group_by",
            "orders.day>max aggregation",
            "orders.total> filter",
            "orders.day> sort",
        },
    ),
    "metrics": (
        ORDERS | {"aggregation": [["metric", 3], ["metric", 2]]},
        {"orders.total>sum aggregation", "orders.day>sum conditional"}
        | {"orders.total>avg aggregation"},
    ),
    "an implicit join": (
        ORDERS | {"fields": [["field", 21, {"source-field": 11}]]},
        JOINED | {"users.email>EMAIL identity"},
    ),
    "an explicit join": (
        ORDERS
        | {"fields": [ID], "joins": [JOIN | {"fields": [["field", 20, {"join-alias": "U"}]]}]},
        JOINED | {"orders.id>ID identity", "users.id>ID_2 identity"},
    ),
    "two stages": (
        {
            "source-query": ORDERS
            | {"breakout": [WHO], "aggregation": [["sum", ID], ["sum", TOTAL]]},
            "filter": [">", named("sum_2"), 9],
            "fields": [WHO],
        },
        {"orders.who>WHO identity", "orders.who> group_by", "orders.total> filter"}
        | {"orders.id> unused"},
    ),
    "a model, by each kind of name": (
        {"source-table": "card__2", "fields": [named("U__EMAIL"), USER], "filter": named("ID_2")},
        {"(2)/EMAIL>EMAIL identity", "(2)/ID_2>ID_2 identity", "(2)/ID_2> filter"},
    ),
    "an archived card in SQL": ({"source-table": "card__4"}, {"(4)/EMAIL>EMAIL identity"}),
}


@pytest.mark.parametrize("form", [dict, in_mbql5])
@pytest.mark.parametrize("case", BUILT)
def test_the_query_builder(read, case, form):
    query, edges = BUILT[case]
    found = read(card(1, form(query)))
    assert (found.first, found.gaps, found.faults) == (edges, {}, [])


def test_a_column_that_no_clause_names_can_be_dropped(read):
    edges = read(card(1, ORDERS | {"filter": PAID})).graph.edges
    own = (e for e in edges if "(1)/" in e.to_id)
    assert {e.from_id for e in own if not e.via_star} == {"dw.mart.orders.total"}


DAY_TAG = {"type": "dimension", "dimension": DAY}
SQL = {
    "select id from orders where who = {{w}} [[and total > {{n}} [[and {{d}}]] ]] -- {{#9}}": (
        {"n": {"type": "number"}, "d": DAY_TAG},
        {"orders.id>ID identity", *(f"orders.{c}> filter" for c in ("who", "total", "day"))},
    ),
    "select o.id from mart.orders o where {{d}} and who = 'hunter2'": (
        {"d": DAY_TAG},
        {"orders.id>ID identity", "orders.day> filter", "orders.who> filter"},
    ),
    "select case when {{d}} then total end as t, {{u}} as u from {{t}} o": (
        [
            {"name": "d", "type": "dimension", "field-id": 13, "alias": "o.day"},
            {"name": "u", "type": "temporal-unit", "field-id": 10, "alias": "o.id"},
            {"name": "t", "type": "table", "table-id": 1},
        ],
        {"orders.day>T conditional", "orders.total>T transformation", "orders.id>U transformation"},
    ),
    "select id from orders where who = [[ {{w}} --]] total": (
        {},
        {"orders.id>ID identity", "orders.who> filter", "orders.total> filter"},
    ),
    "select id from orders [[where who = {{w}}]] [[where day = {{w}}]]": (
        {},
        {"orders.id>ID identity", "orders.who> filter", "orders.day> filter"},
    ),
    "select who from orders where {{ snippet: outer }}": (
        {},
        {"orders.who>WHO identity", "orders.total> filter", "orders.id> filter"},
    ),
    'with m as {{#2-model}} select md5("U__EMAIL") as k from m join {{#3}} s on total = "sum"': (
        {},
        {"(2)/EMAIL>K transformation masked", "(2)/TOTAL> join", "(3)/sum> join"},
    ),
}


@pytest.mark.parametrize("sql", SQL)
@pytest.mark.parametrize("tables", [TABLES, None], ids=["project", "none"])
def test_sql(read, sql, tables):
    tags, edges = SQL[sql]
    stage = {"native": sql, "template-tags": tags}
    found = read(card(1, [stage] if isinstance(tags, list) else stage), tables=tables)
    assert (found.first, found.gaps, found.faults) == (edges, {}, [])


def test_sql_as_a_first_stage(read):
    stages = [{"native": "select total from orders"}, {"aggregation": [["sum", named("TOTAL")]]}]
    found = read(card(1, stages))
    assert found.first == {"metabase://sql/Q (1) 1/TOTAL>sum aggregation"}
    assert into(found, "metabase://sql/Q (1) 1") == {"orders.total>TOTAL identity"}


def test_no_literal_is_kept_in_a_columns_name(read):
    sql = "select 'hunter2', 'hunter2' || who, iff(who = 'hunter2', 1, 0) from orders"
    saved = [{"name": name} for name in ("'HUNTER2'", "'HUNTER2' || WHO", "IFF('HUNTER2')")]
    second = {"source-table": "card__1", "fields": [named("'HUNTER2' || WHO")]}
    found = read(card(1, {"native": sql}, result_metadata=saved), card(5, second))
    assert len(into(found, "metabase://cards/Q (5)")) == 1 and not found.gaps


def test_a_reference_of_an_unknown_kind_is_no_constant(read):
    found = read(card(1, ORDERS | {"aggregation": [["sum", ["novelty", 7]]]}))
    assert found.gaps.keys() == {"metabase://cards/Q (1)/sum"}


def test_a_star_over_an_unknown_table_gives_the_columns_that_metabase_remembers(read):
    own = card(1, {"native": "select * from x.y.z"}, result_metadata=[{"name": "a"}])
    assert read(own, tables=None).first == {"x.y.z.a>a identity"}


def test_other_databases_are_not_the_warehouse(read):
    found = read(
        card(1, {"native": "select id from orders"}, 2),
        card(5, {"source-table": 3}, 2),
        card(6, {"source-table": 4}, 4),
        card(7, {"native": '[{"$match": "hunter2"}]'}, 3, result_metadata=[{"name": "n"}]),
    )
    own = {"mysql://db 2/shop/orders/id>id identity"}
    assert found.first == into(found, "metabase://cards/Q (5)") == own
    assert found.gaps.keys() == {"metabase://cards/Q (7)", "metabase://cards/Q (7)/n"}


@pytest.mark.parametrize(
    ("query", "is_fault"),
    [
        ({"source-table": 99}, False),
        ({"source-table": "card__99"}, False),
        ({"source-table": "card__1"}, False),
        (ORDERS | {"fields": [["field", 99, None]]}, False),
        (ORDERS | {"filter": ["segment", 99]}, False),
        ({"native": "select from 'hunter2' where ("}, False),
        ({"native": "select * from {{#1}}"}, False),
        ({"native": "select {{snippet: loop}} as x"}, False),
        (ORDERS | {"expressions": {"A": ["abs", ["expression", "A"]]}}, True),
        (ORDERS | {"joins": 7}, True),
        ({}, True),
    ],
)
def test_a_bad_card_says_so_costs_only_itself_and_removes_no_edge(read, query, is_fault):
    good = read(card(1, USERS))
    alone = read(card(1, query))
    assert any(id.startswith("metabase://cards/Q (1)") for id in alone.gaps)
    assert bool(alone.faults) == is_fault
    assert into(alone, "metabase://cards/Q (2)") == into(good, "metabase://cards/Q (2)")
    assert read(card(1, query), earlier=good).edges >= good.edges


def _mapping(card_id, reference, *options):
    return {"card_id": card_id, "target": ["dimension", reference, *options]}


BOARD = dashboard(
    1,
    {"card_id": None, "card": {}},
    {
        "card_id": 1,
        "series": [{"id": 5}],
        "parameter_mappings": [
            _mapping(1, ["field", 21, {"source-field": 11}], {"stage-number": 0}),
            _mapping(1, named("sum"), {"stage-number": 1}),
            _mapping(5, ["template-tag", "d"]),
        ],
    },
)
ON_BOARD = [
    card(1, ORDERS | {"aggregation": [["sum", TOTAL]]}),
    card(5, {"native": "select id from orders where {{d}}", "template-tags": {"d": DAY_TAG}}),
]
ID_OF_BOARD = "metabase://dashboards/Board (1)"


def test_dashboards_and_questions_are_exposures_with_owners(read):
    found = read(*ON_BOARD, boards=[BOARD])
    filters = {"users.email> filter", "(1)/sum> filter", "orders.day> filter"}
    assert into(found, ID_OF_BOARD) == JOINED | filters
    shown = {id for id, to in found.dependencies if to == ID_OF_BOARD} & {*found.graph.columns}
    assert shown == {"metabase://cards/Q (1)/sum", "metabase://cards/Q (5)/ID"}
    owners = {id: t.owner for id, t in found.graph.tables.items() if t.kind == "exposure"}
    ids = [ID_OF_BOARD, *(f"metabase://questions/Q ({id})" for id in (1, 3, 5))]
    assert owners == dict.fromkeys(ids, "ana@example.com")


def api():
    return Metabase(
        **SHARED,
        card=[*ON_BOARD, card(6, {"source-table": "card__4"}), *SOURCES],
        dashboard=[BOARD],
    )


@pytest.fixture
def server(monkeypatch, clock):
    with serving(api(), monkeypatch) as server:
        yield server


@pytest.mark.parametrize("refused", [{}, {"dashboard": 404, "card": 500}])
def test_the_api_gives_what_its_saved_replies_do(server, read, refused):
    server.refused = refused
    found, saved = ingest("metabase", tables=TABLES), read(*server.lists["card"], boards=[BOARD])
    assert (found.edges, found.dependencies) == (saved.edges, saved.dependencies)
    assert not found.faults and not found.gaps and "hunter2" not in repr(found.reading)


def test_a_password_opens_one_session_and_ends_it(server, monkeypatch):
    monkeypatch.delenv("METABASE_API_KEY")
    with pytest.raises(InputError, match="METABASE_API_KEY is not set"):
        ingest("metabase")
    monkeypatch.setenv("METABASE_USERNAME", "ana")
    monkeypatch.setenv("METABASE_PASSWORD", "wrong")
    with pytest.raises(InputError, match="Check METABASE_USERNAME and METABASE_PASSWORD"):
        ingest("metabase")
    monkeypatch.setenv("METABASE_PASSWORD", "right")
    assert ingest("metabase").edges
    assert [r.method for r in server.requests if "session" in r.path] == ["POST", "POST", "DELETE"]


@pytest.mark.parametrize(
    ("path", "status"),
    [("card/6", 403), ("dashboard/1", 403), ("database/1/metadata", 403), ("dashboard/1", 500)],
)
def test_what_is_refused_is_said_and_kept(server, path, status):
    good = ingest("metabase", tables=TABLES)
    server.refused = {path: status}
    for _ in range(2):
        found = ingest("metabase", tables=TABLES, earlier=good)
        assert found.edges >= good.edges and found.dependencies >= good.dependencies
        assert found.gaps and bool(found.faults) == (status == 500)
        good = found


def test_one_failing_dashboard_costs_itself_and_a_failing_server_ends_the_read(server):
    server.lists["dashboard"] = [BOARD | {"id": id} for id in range(1, 6)]
    server.refused = {"dashboard/2": 502}
    found = ingest("metabase", tables=TABLES)
    assert found.faults == ["Metabase did not give the dashboard 2: HTTP 502."]
    assert into(found, "metabase://dashboards/Board (3)")
    server.refused = {f"dashboard/{id}": 502 for id in range(1, 6)}
    with pytest.raises(LineageError, match="Nothing was removed"):
        ingest("metabase", tables=TABLES)


def test_what_is_deleted_or_archived_goes(server):
    good = ingest("metabase", tables=TABLES)
    server.lists |= {"card": SOURCES, "dashboard": [BOARD | {"archived": True}]}
    found = ingest("metabase", tables=TABLES, earlier=good)
    own = {id.rpartition("/")[2] for id in found.graph.tables if id.startswith("metabase")}
    assert own == {"Q (2)", "Q (3)"}


def test_a_key_that_is_no_admins_leaves_gaps(server):
    server.me = ANA | {"is_superuser": False}
    twins = [SHARED["database"][0] | {"details": None}, {"id": 9, "engine": "snowflake"}]
    server.lists["database"] = twins
    gaps = ingest("metabase", tables=TABLES).gaps
    assert "ingest.connections" in gaps["metabase://cards/Q (1)"]
    mapped = ingest("metabase", tables=TABLES, settings={"connections": {"Db 1": "DW"}})
    assert mapped.gaps.keys() == {"metabase://unseen collections"}
