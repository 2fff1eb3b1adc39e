"""A target that is not production takes production's decisions, and leaves the rest to it."""

import json

import pytest

from tests.support.once import built_once
from tests.support.portal import app_of, client_of
from tests.support.shop import CUSTOMERS, PEOPLE, STAGING, TOTALS, Shop

CI = ("--target", "ci")
AMOUNT, KEY = "warehouse.shop.orders.amount", f"{PEOPLE}.key"


class Targets:
    """One project and one warehouse. Each target has a manifest of its own."""

    def __init__(self, shop, monkeypatch):
        self.shop, self._monkeypatch = shop, monkeypatch

    def ci(self, *arguments, code=0):
        with self._monkeypatch.context() as patch:
            patch.setenv("DBT_TARGET_PATH", "ci")
            return self.shop.lineage(*arguments, *CI, code=code)

    def edit(self, model, old, new):
        path = self.shop.root / "ci/manifest.json"
        manifest = json.loads(path.read_text())
        node = manifest["nodes"][f"model.shop.{model}"]
        assert old in node["compiled_code"]
        node["compiled_code"] = node["compiled_code"].replace(old, new)
        path.write_text(json.dumps(manifest))

    def texts(self, schema):
        """By production's ids."""
        rows = self.shop.rows("lineage__descriptions", f"{schema}_lineage")
        return {(as_main(r["subject_id"]), r["kind"]): (r["status"], r["text"]) for r in rows}

    def pii(self, schema):
        rows = self.shop.rows("lineage__pii", f"{schema}_lineage")
        return {as_main(row["column_id"]): row["pii_class"] for row in rows}

    def comments(self, schema):
        found = "select table_name || '.' || column_name, comment from duckdb_columns()"
        return dict(self.shop.values(f"{found} where schema_name = '{schema}' and comment <> ''"))

    def decide(self, verb, subject, *more):
        self.shop.lineage("review", verb, self.shop.text(subject)["description_id"], *more)


def as_main(id):
    return id.replace("warehouse.ci.", "warehouse.main.")


@pytest.fixture
def team(built_shop, tmp_path_factory, tmp_path, monkeypatch):
    def build(folder):
        shop = built_shop.copy_to(folder)
        output = {"type": "duckdb", "path": "warehouse.duckdb", "threads": 1}
        outputs = {"dev": output, "ci": output | {"schema": "ci"}}
        shop.write("profiles.yml", {"shop": {"target": "dev", "outputs": outputs}})
        shop.write("lineage.yml", {"production_target": "dev"})
        shop.dbt("run", *CI, "--target-path", "ci")

    shop = Shop.at(built_once(tmp_path_factory, "two targets", build)).copy_to(tmp_path / "shop")
    return Targets(shop, monkeypatch)


def test_only_production_writes_on_shared_tables_or_sends(team):
    settings = {"production_target": "dev", "publish": {"openlineage": {"file": "events.jsonl"}}}
    team.shop.write("lineage.yml", settings)
    assert "decisions and drafts were not read" in team.ci("run").err
    team.ci("review", "approve", "--all")
    (line,) = (each for each in team.ci("run").err.splitlines() if "production_target: ci" in each)
    assert "3 tables" in line and "openlineage" in line
    assert "production_target: ci" in team.ci("publish", "openlineage").err
    assert team.comments("ci") and team.comments("shop") == team.comments("main") == {}
    assert not (team.shop.root / "events.jsonl").exists()

    assert "production_target" not in team.shop.lineage("run").err
    (team.shop.root / "events.jsonl").unlink()
    settings["publish"]["targets"] = ["ci"]
    team.shop.write("lineage.yml", settings)
    team.ci("run")
    assert (team.shop.root / "events.jsonl").exists()


def test_it_has_what_production_has_and_asks_the_model_only_of_its_own_edits(team, llm):
    shop = team.shop
    shop.lineage("run")
    shop.lineage("review", "pii", AMOUNT, "payment")
    shop.lineage("review", "pii", f"{STAGING}.tax_id", "health")  # It is anchored at the source.
    team.decide("edit", KEY, "--text", "The hash of an address.")
    team.decide("edit", f"{PEOPLE}.tax_id", "--text", "A copy with words of its own.")
    team.decide("approve", f"{CUSTOMERS}.id")
    team.decide("reject", f"{CUSTOMERS}.data")
    shop.lineage("run")
    raw, asked = team.comments("shop"), len(llm.requests)
    assert raw

    team.ci("run")
    assert team.texts("ci") == team.texts("main") and team.pii("ci") == team.pii("main")
    assert team.pii("ci")[f"{TOTALS}.total"] == "payment" and len(llm.requests) == asked
    assert team.comments("ci") == team.comments("main") and team.comments("shop") == raw
    team.ci("audit")
    before = shop.values("select count(*) from ci_lineage_store.drafts")
    team.ci("run", "--no-cache")
    assert shop.values("select count(*) from ci_lineage_store.drafts") == before

    untouched = shop.everything()
    team.edit("people", "md5(email)", "md5(lower(email))")
    team.ci("run")
    texts = team.texts("ci")
    assert (
        texts[KEY, "column"][0] == "stale" and texts[f"{PEOPLE}.tax_id", "column"][0] == "approved"
    )
    assert {key for request in llm.requests[asked:] for key in request.keys} == {"key"}
    assert shop.everything()[0] == untouched[0]


@pytest.mark.parametrize("was_copied", [True, False])
@pytest.mark.slow
def test_a_mark_on_a_renamed_column_is_kept_or_warned_of(team, was_copied):
    team.shop.lineage("sync")
    team.shop.lineage("review", "pii", f"{TOTALS}.total", "financial")
    if was_copied:
        team.ci("sync")
    team.edit("totals", "as total", "as spent")
    team.shop.execute("drop view ci.totals")
    assert ("mark it again" in team.ci("sync").err) != was_copied
    assert (f"{TOTALS}.spent" in team.pii("ci")) == was_copied


@pytest.mark.slow
def test_other_sql_for_another_of_dbts_commands_is_no_edit(team):
    def ask_for_the_command(node):
        node["raw_code"] += "{% if flags.WHICH == 'compile' %} where true {% endif %}"
        # An expression that is stored cut short could hide an edit.
        node["compiled_code"] = node["compiled_code"].replace("md5(", "md5(" + "email || " * 99)

    team.shop.edit_manifest("people", ask_for_the_command)
    path = team.shop.root / "ci/manifest.json"
    manifest = json.loads(path.read_text())
    ask_for_the_command(node := manifest["nodes"]["model.shop.people"])
    node["compiled_code"] += " where true"
    path.write_text(json.dumps(manifest))
    team.shop.lineage("run")
    team.shop.describe(KEY, "A key.")
    team.ci("sync")
    assert team.texts("ci")[KEY, "column"][0] == "approved"


@pytest.mark.slow
def test_an_edit_that_the_first_run_finds_makes_stale_what_it_reaches(team):
    team.shop.lineage("run")
    team.shop.describe(STAGING, "All customers.")
    team.shop.lineage("review", "approve", "--all")
    team.edit("stg_customers", '"Customers"', '"Customers" where id > 0')
    team.ci("run")
    texts = team.texts("ci").items()
    status = {id: each[0] for (id, kind), each in texts if kind in ("table", "column")}
    assert status[STAGING] == status[KEY] == "stale"
    assert status[AMOUNT] == status[f"{TOTALS}.customer_id"] == "approved"


@pytest.mark.slow
def test_later_decisions_follow_unless_this_target_has_made_its_own(team):
    shop = team.shop
    shop.lineage("run")
    shop.lineage("review", "approve", "--all")
    portal = client_of(app_of(shop.root))
    edge = {"action": "add", "from_id": AMOUNT, "to_id": f"{PEOPLE}.tax_id", "reason": "By hand."}
    made = portal.post("/api/remarks", json=edge)
    assert made.status_code == 200, made.text
    team.ci("run")
    edges = "select from_id from ci_lineage.lineage__column_edges where evidence = 'manual'"
    assert shop.values(edges) == [(AMOUNT,)]
    rows = shop.rows("lineage__descriptions", "ci_lineage")
    (own,) = (r for r in rows if (r["subject_id"], r["kind"]) == (AMOUNT, "column"))
    team.ci("review", "edit", own["description_id"], "--text", "Mine.")
    for subject in (AMOUNT, KEY):
        team.decide("edit", subject, "--text", "Theirs.")
    team.ci("run")
    texts = team.texts("ci")
    assert texts[AMOUNT, "column"] == ("approved", "Mine.")
    assert texts[KEY, "column"] == ("approved", "Theirs.")


@pytest.mark.slow
def test_only_production_undoes_its_decisions_and_the_other_target_follows(team):
    team.shop.lineage("run")
    team.shop.lineage("review", "pii", AMOUNT, "payment")
    team.decide("approve", KEY)
    team.ci("sync")
    assert team.texts("ci")[KEY, "column"][0] == "approved" and AMOUNT in team.pii("ci")
    copy = team.ci("review", "history", "--format", "json").json["decisions"][0]
    assert "was made in production" in team.ci("review", "undo", copy["id"], code=2).err
    made = team.shop.lineage("review", "history", "--format", "json").json["decisions"]
    team.shop.lineage("review", "undo", *(each["id"] for each in made))
    team.ci("sync")
    assert team.texts("ci")[KEY, "column"][0] == "pending" and AMOUNT not in team.pii("ci")
    team.ci("audit")
