"""Several dbt projects keep one graph, and each replaces only what it read."""

import pytest

from tests.support.shop import Shop
from tests.support.teams import Team

CONTACTS, LETTERS = "warehouse.main.contacts", "warehouse.main.letters"
SOURCE_FIELD = "postgres://shop/public/Customer/EmailAddress"


def teams(shop, tmp_path, meets="source"):
    core = Team(shop)
    contacts = core.add("contacts", id="id", reach="email_address")
    mail = core.beside(tmp_path / "mail", "mail", meets)
    mail.add("letters", contacts, sent_to=("lower({})", "reach"), n="id")
    for team in (core, mail):
        team.build()
    return core, mail


def pii(shop):
    return {row["column_id"]: row["pii_class"] for row in shop.rows("lineage__pii")}


def gaps(shop):
    return {row["subject_id"]: row["reason"] for row in shop.rows("lineage__gaps")}


@pytest.mark.parametrize(("meets", "order"), [("source", 1), ("ref", -1), ("stub", -1)])
@pytest.mark.sampled
def test_lineage_impact_and_personal_data_cross_projects(shop, tmp_path, meets, order):
    core, mail = both = teams(shop, tmp_path, meets)
    for team in both[::order]:
        team.lineage("run")
    assert {
        ("warehouse.shop.customers.email_address", f"{CONTACTS}.reach", "identity"),
        (f"{CONTACTS}.reach", f"{LETTERS}.sent_to", "transformation"),
        ("warehouse.shop.orders.amount", "warehouse.main.totals.total", "aggregation"),
    } <= shop.edges()
    assert not [id for id in gaps(shop) if ".main." in id]
    assert pii(shop)[f"{LETTERS}.sent_to"] == "email"
    ends = {(row["origin_id"], row["column_id"]) for row in shop.rows("lineage__end_to_end")}
    assert (SOURCE_FIELD, f"{LETTERS}.sent_to") in ends
    assert LETTERS in core.lineage("impact", "contacts.reach", "--format", "json").out
    assert SOURCE_FIELD in mail.lineage("trace", "letters.sent_to", "--format", "json").out

    both[::order][0].lineage("run")
    settled = shop.everything()
    for team in both:
        assert team.lineage("run", "--format", "json").json["sync"]["edges_removed"] == 0
    assert shop.everything() == settled


def test_a_change_in_one_project_reaches_the_other_without_its_sync(shop, tmp_path):
    core, mail = teams(shop, tmp_path)
    for team in (core, mail):
        team.lineage("run")
    mail.lineage("review", "edit", f"{LETTERS}.sent_to", "--text", "Where it went.")
    core.models[0].columns["reach"] = ("{}", "data")
    core.lineage("sync")
    assert shop.text(f"{LETTERS}.sent_to")["status"] == "stale"

    del core.models[0].columns["reach"]
    core.build()
    core.lineage("sync")
    assert "another project reads it" in gaps(shop)[f"{CONTACTS}.reach"]
    assert (f"{CONTACTS}.reach", f"{LETTERS}.sent_to", "transformation") in shop.edges()


@pytest.fixture
def marked(shop, tmp_path):
    """One project computes a column that a steward marks, and another reads it."""
    core, mail = teams(shop, tmp_path)
    core.models[0].columns["risk"] = ("{} * 7", "id")
    mail.models[0].columns["doubled"] = ("{} * 2", "risk")
    for team in (core, mail):
        team.build()
        team.lineage("sync")
    core.lineage("review", "pii", "contacts.risk", "health")
    for team in (core, mail):
        team.lineage("describe")
    core.lineage("review", "approve", "--all")
    return core, mail


@pytest.mark.slow
def test_a_column_is_renamed_before_the_other_project_has_caught_up(shop, marked):
    core, mail = marked
    columns = core.models[0].columns
    columns["danger"] = columns.pop("risk")
    core.build()
    core.lineage("sync")
    assert pii(shop)[f"{CONTACTS}.danger"] == "health"
    mail.lineage("sync")
    mail.models[0].columns["doubled"] = ("{} * 2", "danger")
    mail.lineage("sync")
    assert shop.rows("lineage__review_queue") == []
    assert pii(shop)[f"{LETTERS}.doubled"] == "health"


@pytest.mark.slow
def test_a_mark_is_orphaned_though_another_project_still_names_the_old_table(shop, marked):
    core, _ = marked
    core.models[0].name, core.models[0].where = "leads", "where id > 0"
    core.build()
    (finding,) = core.lineage("check", "--format", "json", code=1).json["findings"]
    assert finding["subject_id"] == f"{CONTACTS}.risk" and "leads.risk" in finding["fix"]
    core.lineage("review", "attach", "contacts", "leads")
    core.lineage("check")
    found = pii(shop)
    assert found["warehouse.main.leads.risk"] == found[f"{LETTERS}.doubled"] == "health"


@pytest.mark.slow
def test_each_project_has_its_own_findings_comments_and_listed_files(shop, tmp_path):
    core, mail = teams(shop, tmp_path)
    for team, column in ((core, "amount"), (mail, "customer_id")):
        team.shop.write("copy.sql", f"insert into manual.targets select {column} from shop.orders")
        settings = {"ingest": {"sources": [{"kind": "sql", "path": "copy.sql"}]}}
        team.shop.write("lineage.yml", settings | {"policies": {"owner_present": True}})
        team.lineage("run")
    core.lineage("review", "approve", "--all")
    for team, table in ((core, CONTACTS), (mail, LETTERS)):
        team.lineage("review", "edit", table, "--text", "Ours.")
    mail.lineage("run")
    assert "letters" in shop.comments() and "contacts" not in shop.comments()
    feeds = {edge[0] for edge in shop.edges() if edge[1] == "warehouse.manual.targets.goal"}
    assert feeds == {"warehouse.shop.orders.amount", "warehouse.shop.orders.customer_id"}
    subjects = [row["subject_id"] for row in shop.rows("lineage__findings")]
    assert (subjects.count(CONTACTS), subjects.count(LETTERS)) == (1, 1)
    found = mail.lineage("check", "--format", "json", code=1).json["findings"]
    assert [finding["subject_id"] for finding in found] == [LETTERS]


@pytest.mark.slow
def test_a_retired_project_leaves_and_its_decisions_come_back_with_it(shop, tmp_path):
    core, mail = teams(shop, tmp_path)
    core.lineage("run")
    alone = shop.edges()
    mail.lineage("run")
    mail.lineage("review", "approve", "--all")
    assert "which are: mail." in core.lineage("retire", "male", code=2).err
    core.lineage("retire", "mail")
    assert shop.edges() == alone
    assert pii(shop)[f"{LETTERS}.sent_to"] == "email"  # Its table is still there.
    mail.lineage("run")
    assert shop.text(f"{LETTERS}.sent_to")["status"] == "approved"


@pytest.mark.slow
def test_a_model_that_moves_to_another_project_keeps_its_edges_and_its_text(shop, tmp_path):
    core, mail = teams(shop, tmp_path)
    mail.add("other", id="id")
    for team in (core, mail):
        team.lineage("run")
    core.lineage("review", "approve", "--all")
    edges = shop.edges()
    core.models.append(mail.models.pop(0))
    assert "that the project mail built" in core.lineage("run").err
    mail.lineage("run")
    assert shop.edges() == edges
    assert shop.text(f"{LETTERS}.sent_to")["status"] == "approved"


def test_a_project_under_a_new_name_replaces_itself(drafted):
    edges = drafted.edges()
    drafted.configure({"name": "store"})
    assert "replaces that project" in drafted.lineage("sync").err
    assert drafted.edges() == edges
    assert "which are: none." in drafted.lineage("retire", "shop", code=2).err


@pytest.mark.slow
def test_projects_in_other_schemas_name_one_store_and_a_second_target_may_not(drafted, tmp_path):
    other = Shop.at(tmp_path / "finance")
    other.root.mkdir()
    (other.root / "dbt_packages").symlink_to(drafted.root / "dbt_packages")
    other.warehouse.symlink_to(drafted.warehouse)
    other.write("packages.yml", (drafted.root / "packages.yml").read_text())
    output = {"type": "duckdb", "path": "warehouse.duckdb", "threads": 1}
    outputs = {"prod": output | {"schema": "finance"}, "dev": output | {"schema": "mine"}}
    other.write("profiles.yml", {"shop": {"target": "prod", "outputs": outputs}})
    variables = {"fivetran_lineage_store_schema": "main_lineage_store"}
    other.configure({"name": "finance", "vars": variables})
    table = {"name": "core", "schema": "main", "tables": [{"name": "totals"}]}
    other.write("models/sources.yml", {"sources": [table]})
    other.write("models/ledger.sql", "select total as due from {{ source('core', 'totals') }}")
    other.dbt("run")
    other.lineage("run")
    ends = {
        (r["origin_id"], r["column_id"])
        for r in other.rows("lineage__end_to_end", "finance_lineage")
    }
    assert ("postgres://shop/public/orders/amount", "warehouse.finance.ledger.due") in ends

    edges = drafted.edges()
    assert ("warehouse.main.totals.total", "warehouse.finance.ledger.due", "identity") in edges
    other.dbt("run", "--target", "dev")
    assert "a store of its own" in other.lineage("run", "--target", "dev", code=2).err
    assert drafted.edges() == edges

    other.configure({"name": "finance", "vars": {}})
    other.dbt("parse", "--target", "dev")
    assert "postgres://shop" in other.lineage("trace", "ledger.due", "--target", "dev").out
