"""Each rule on a graph that is small enough to reason about."""

from datetime import date

import pytest
import yaml
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.model import Column, Dependency, Edge, Gap, Graph, Table
from fivetran_lineage.graph.relations import Relation, RelationColumn
from fivetran_lineage.pii import Pii
from fivetran_lineage.policies.context import Coverage, PolicyContext
from fivetran_lineage.policies.gaps import open_gaps
from fivetran_lineage.policies.rules import evaluate
from fivetran_lineage.settings.policies import PolicySettings
from fivetran_lineage.warehouses.snowflake.masking import masked_columns, masking_statements

TODAY = date(2027, 3, 10)
FIELD = "crm://crm/public/user/mail"
RAW, STAGED, MART, ADS = "db.raw.users", "db.stage.users", "db.x_marts.people", "db.x_marts.ads"
MAILER, BOARD = "exposure://shop/mailer", "exposure://shop/board"


def context(handling="clear", **facts):
    """An email goes from the CRM to `people` and the mailer, and hashed to `ads` and the board.

    `people.email` also takes a shorter way, through a hash.
    """
    graph = Graph()
    for id, kind, materialization, owner in [
        ("crm://crm/public/user", "upstream", None, None),
        (RAW, "source", None, None),
        (STAGED, "model", "view", "Platform"),
        (MART, "model", "table", None),
        (ADS, "model", "table", "Growth"),
        ("db.x_marts.inlined", "model", "ephemeral", None),
        (MAILER, "exposure", None, "Marketing"),
        (BOARD, "exposure", None, "Finance"),
    ]:
        name = id.replace("/", ".").rpartition(".")[2]
        node_id = None if kind == "upstream" else f"{kind}.shop.{name}"
        graph.tables[id] = Table(id, kind, name, node_id, materialization, owner=owner)
    graph.columns[FIELD] = Column(FIELD, "crm://crm/public/user", "mail", 0, "origin")
    pii = {FIELD: Pii(FIELD, "email", "clear", FIELD)}
    for table, source in [
        (RAW, FIELD),
        (STAGED, f"{RAW}.email"),
        (MART, f"{STAGED}.email"),
        (ADS, f"{STAGED}.email"),
        ("db.x_marts.inlined", f"{STAGED}.email"),
    ]:
        id = f"{table}.email"
        graph.columns[id] = Column(id, table, "email", 1, "traced")
        graph.edges.append(Edge(source, id, "transformation", masking=table == ADS))
        graph.dependencies.append(Dependency(graph.columns[source].table_id, table))
        pii[id] = Pii(id, "email", "hashed" if table == ADS else handling, FIELD)
    graph.edges.append(Edge(f"{RAW}.email", f"{MART}.email", "transformation", masking=True))
    graph.dependencies += [Dependency(MART, MAILER), Dependency(ADS, BOARD)]
    return PolicyContext(Index(graph), pii, custom_schemas={MART: "marts", ADS: "marts"}, **facts)


def add_gap(made, table, column=None):
    id = f"{table}.{column}" if column else table
    if column:
        made.index.graph.columns[id] = Column(id, table, column, 9, "gap")
    made.index.graph.gaps.append(Gap(id, "it is a mystery"))
    return id


def run(text, made=None, today=TODAY):
    return evaluate(PolicySettings.model_validate(yaml.safe_load(text)), made or context(), today)


def subjects(text, made=None):
    return [finding.subject_id for finding in run(text, made)[0]]


@pytest.mark.parametrize("handling", ["clear", "unknown", "blocked"])
def test_only_a_hash_is_proof_of_protection(handling):
    (finding,), _ = run("no_clear_pii: {schemas: marts}", context(handling))
    assert finding.path == f"{FIELD} -> {RAW}.email -> {STAGED}.email -> {MART}.email"
    assert (finding.status, finding.exposure_id) == ("open", None)
    assert finding.fix.startswith("Hash the column in people")
    assert subjects("no_clear_pii: {schemas: marts}", context("hashed")) == []


@pytest.mark.parametrize("name", ["x_marts", "MARTS", "db.x_marts", "'*marts'", """'"X_MARTS"'"""])
def test_the_ways_to_name_a_schema(name):
    assert subjects(f"no_clear_pii: {{schemas: [{name}]}}") == [f"{MART}.email"]


def test_an_exposure_answers_for_the_tables_that_it_reads():
    (finding,), _ = run("no_clear_pii: {exposures: [mailer, board]}")
    assert (finding.subject_id, finding.exposure_id) == (f"{MART}.email", MAILER)
    assert finding.owner == "Marketing"


def test_a_landed_column_is_fixed_in_fivetran():
    assert "in Fivetran" in run("no_clear_pii: {schemas: raw}")[0][0].fix


def test_an_untraced_column_after_personal_data_is_a_finding():
    made = context()
    id = add_gap(made, ADS, "extra")
    made.pii[id] = Pii(id, "unknown", "unknown", FIELD)
    (finding,), _ = run("no_clear_pii: {exposures: board}", made)
    assert finding.path == f"{FIELD} -> {RAW}.email -> {STAGED}.email -> {id}"
    assert "not traced" in finding.message


@pytest.mark.parametrize(
    "rule", ["no_clear_pii", "retention_declared", "owner_present", "no_new_gaps"]
)
def test_a_name_that_matches_nothing_fails_and_cannot_be_waived(rule):
    findings, _ = run(f"""
        {rule}: {{schemas: martz, exposures: zzz}}
        waivers: [{{rule: {rule}, subject: '*', reason: Later, expires: 2099-01-01}}]""")
    assert [(f.subject_id, f.status, f.fix) for f in findings] == [
        ("lineage.yml", "open", "Did you mean `marts`?"),
        ("lineage.yml", "open", "Correct the name. There are: board, mailer."),
    ]


def test_an_exposure_that_reads_nothing_does_not_pass():
    made = context()
    made.index.graph.dependencies.remove(Dependency(MART, MAILER))
    assert "reads no table" in run("no_clear_pii: {exposures: mailer}", made)[0][0].message


def test_regions_of_destinations_and_of_exposures():
    rule = "allowed_regions: {regions: [aws-eu-*]}"
    made = context(regions={RAW: {"AWS_EU_WEST_1"}})
    assert subjects(rule, made) == []
    # A hash is still personal data, and a declared region does not hide Fivetran's.
    made.meta = {BOARD: {"region": "us-east-1"}, RAW: {"region": "aws_eu_west_1"}}
    made.regions = {RAW: {"GCP_US_EAST4"}}
    landed, exposed = run(rule, made)[0]
    assert (landed.subject_id, exposed.subject_id) == (RAW, BOARD)
    assert "GCP_US_EAST4" in landed.message
    assert exposed.path.endswith(f"{STAGED}.email -> {ADS}.email")


@pytest.mark.parametrize("scope", ["", ", schemas: marts", ", exposures: board"])
def test_an_unknown_region_is_not_an_allowed_one(scope):
    rule = f"allowed_regions: {{regions: eu{scope}}}"
    (finding,), _ = run(rule)
    assert finding.subject_id == RAW and "not known" in finding.message
    assert subjects(rule, context(meta={RAW: {"region": "EU"}})) == []


def test_retention_is_asked_of_tables_that_keep_personal_data():
    assert subjects("retention_declared: true") == [RAW, ADS, MART]
    meta = {RAW: {"retention_days": 0}, ADS: {"retention": "1 year"}, MART: {"retention": " "}}
    assert subjects("retention_declared:", context(meta=meta)) == [MART]


def test_owners():
    assert subjects("owner_present: true") == [RAW, MART]
    assert subjects("owner_present: {schemas: stage, exposures: board}") == []
    assert subjects("owner_present: false") == []


def test_coverage_is_a_share_of_columns_and_its_minimum_passes():
    rows = [Coverage(RAW, 2, 2, 0), Coverage(MART, 17, 17, 9), Coverage(ADS, 0, 0, 0)]
    made = context(coverage={row.table_id: row for row in rows})
    # 2 + 17 columns, and one for the table whose columns are unknown.
    assert subjects("minimum_coverage: {traced: 95%, described: 0.45}", made) == []
    (finding,), _ = run("minimum_coverage: {traced: 0.95, described: 45.5%}", made)
    assert finding.message == "9 of 20 columns are described: 45%, under 45.5%."
    assert finding.fix.endswith(f"{MART} (8), {RAW} (2), {ADS} (1).")
    assert subjects("minimum_coverage: {traced: 1, schemas: raw}", made) == []
    assert subjects("minimum_coverage: {traced: 1, schemas: stage}", made) == ["lineage.yml"]


def test_an_accepted_gap_does_not_cover_its_neighbours():
    made = context(accepted_gaps={"model.shop.people", "model.shop.people.old"})
    add_gap(made, MART)
    add_gap(made, MART, "old")
    new = add_gap(made, MART, "new")
    assert subjects("no_new_gaps: true", made) == [new]
    assert subjects("no_new_gaps: {schemas: raw}", made) == []


def test_a_model_that_is_not_traced_at_all_is_one_gap():
    made = context()
    for column in (None, "email", "other"):
        add_gap(made, MART, column)
    assert [gap.key for gap in open_gaps(made.index)] == ["model.shop.people.*"]


def test_old_values_of_a_blocked_column_are_found_unless_the_rule_is_off():
    made = context(blocked_with_values=[f"{RAW}.email"])
    assert [f.path for f in run("{}", made)[0]] == [f"{FIELD} -> {RAW}.email"]
    assert subjects("no_blocked_values: false", made) == []


WAIVED = """
no_clear_pii: {{schemas: marts, exposures: mailer}}
waivers: [{{rule: no_clear_pii, reason: Consent is on file, expires: 2027-03-10, {}}}]"""


@pytest.mark.parametrize(
    ("fields", "statuses"),
    [
        ("subject: people.email", ["waived", "waived"]),
        ("subject: PEOPLE", ["waived", "waived"]),
        ("subject: x_marts.*", ["waived", "waived"]),
        ("subject: people, exposure: mailer", ["open", "waived"]),
        ("subject: people, exposure: board", ["open", "open"]),
        ("subject: ople.email", ["open", "open"]),
    ],
)
def test_what_a_waiver_covers_on_its_last_day(fields, statuses):
    findings, warnings = run(WAIVED.format(fields))
    assert [finding.status for finding in findings] == statuses
    assert ["matches no finding" in each for each in warnings] == [True] * (
        "waived" not in statuses
    )


def test_an_expired_waiver_says_so():
    findings, (warning,) = run(WAIVED.format("subject: people"), today=date(2027, 3, 11))
    assert {finding.status for finding in findings} == {"open"}
    assert findings[0].message.endswith("Its waiver expired on 2027-03-10.")
    assert "expired on 2027-03-10" in warning


@pytest.mark.parametrize(
    ("kind", "altered", "data_type", "family"),
    [
        ("table", "table", "TEXT", "varchar"),
        ("materialized view", "view", "NUMBER(38,0)", "number"),
        ("dynamic table", "dynamic table", "DATE", "date"),
    ],
)
def test_masking_sql_has_the_form_of_snowflakes_reference(kind, altered, data_type, family):
    relation = Relation("DB", "My Marts", "ORDER", kind)
    policy = f'"DB"."My Marts"."MASK_PII_{family.upper()}"'
    assert masking_statements(relation, RelationColumn('e"mail', data_type)) == [
        f"create masking policy if not exists {policy} as (val {family}) returns {family} -> "
        "case when is_role_in_session('PII_READER') then val else null end",
        f'alter {altered} "DB"."My Marts"."ORDER" modify column "e""mail" '
        f"set masking policy {policy}",
    ]


def test_a_masking_policy_that_is_in_force_ends_the_finding():
    class Snowflake:
        def query(self, sql):
            assert "from snowflake.account_usage.policy_references" in sql and "= 'db'" in sql
            return rows

    relation = Relation("db", "x_marts", "people", columns=(RelationColumn("email", "TEXT"),))
    made = context(relation={MART: relation}.get, masked=lambda d: masked_columns(Snowflake(), d))
    rows = [("x_marts", "people", "other"), ("x_marts", "others", "email")]
    assert run("no_clear_pii: {schemas: marts}", made)[0][0].masking_sql is None
    made.is_snowflake = True
    (finding,), _ = run("no_clear_pii: {schemas: marts}", made)
    assert 'modify column "email" set masking policy' in finding.masking_sql
    assert "unknown" not in finding.message
    rows = [("x_marts", "people", "email")]
    assert subjects("no_clear_pii: {schemas: marts}", made) == []
    made.masked = lambda _: None
    (finding,), _ = run("no_clear_pii: {schemas: marts}", made)
    assert "unknown whether a masking policy" in finding.message


@pytest.mark.slow
def test_the_sql_that_empties_a_blocked_column_is_the_warehouses_own():
    made = context(
        blocked_with_values=[f"{RAW}.email"],
        relation={RAW: Relation("my-shop", "Raw", "users")}.get,
        quote="`{}`".format,
    )
    (finding,), _ = run("no_blocked_values: {}", made)
    sql = "update `my-shop`.`Raw`.`users` set `email` = null where `email` is not null;"
    assert finding.fix.endswith(sql)
