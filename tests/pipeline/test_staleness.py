"""A text goes stale when the rows that it describes change their meaning."""

import pytest

from tests.support.once import built_once
from tests.support.shop import PEOPLE, Shop

VISITS, BILLS, REPORT = (f"warehouse.main.{name}" for name in ("visits", "bills", "report"))
BILLED, TEXT = f"{BILLS}.billed", "Billed, without void visits."
MODELS = {
    "flags": "select customer_id, amount, amount < 0 as is_void from {{ source('app', 'orders') }}",
    "visits": "select customer_id, amount from {{ ref('flags') }} where not is_void",
    "between_them": "select * from {{ ref('visits') }}",
    "bills": "select customer_id, sum(amount) as billed, count(*) as n "
    "from {{ ref('between_them') }} group by 1",
    "report": "select billed, billed * 2 as doubled from {{ ref('bills') }}",
    "inlined": "{{ config(materialized='ephemeral') }} "
    "select * from {{ source('app', 'clients') }}",
    "callers": "select count(*) as n from {{ ref('inlined') }} where id > 0",
    "days": "select count(*) as n from range(9) "
    "{% if flags.WHICH == 'compile' %} where false {% endif %}",
}
FLIP = ("visits", "where not is_void", "where is_void")


@pytest.fixture(scope="session")
def approved_clinic(built_shop, tmp_path_factory):
    def build(folder):
        shop = built_shop.copy_to(folder)
        for name, sql in MODELS.items():
            shop.write(f"models/{name}.sql", sql)
        shop.dbt("run", "--exclude", "package:fivetran_lineage")
        shop.lineage("run")
        shop.lineage("review", "edit", shop.text(BILLED)["description_id"], "--text", TEXT)
        shop.lineage("review", "approve", "--all")

    return Shop.at(built_once(tmp_path_factory, "clinic", build))


@pytest.fixture
def clinic(approved_clinic, tmp_path):
    return approved_clinic.copy_to(tmp_path / "clinic")


def stale(shop):
    rows = shop.rows("lineage__descriptions")
    return {(row["subject_id"], row["kind"]) for row in rows if row["status"] == "stale"}


@pytest.mark.parametrize(
    "edit",
    [
        FLIP,
        ("flags", "amount < 0", "amount > 9"),
        ("visits", " where", " join (select 1 as k union all select 2) as twice on true where"),
    ],
    ids=["a filter", "what the filter reads", "a join"],
)
@pytest.mark.slow
def test_other_rows_upstream_make_texts_stale_until_the_edit_is_undone(clinic, edit):
    model, old, new = edit
    clinic.edit_compiled_sql(model, old, new)
    clinic.lineage("sync")
    found = stale(clinic)
    columns = (BILLED, f"{BILLS}.n", f"{REPORT}.billed", f"{REPORT}.doubled")
    assert {(id, "column") for id in columns} | {(BILLS, "table")} <= found
    # Neither the source, nor the copies of its columns, nor a model beside them.
    assert not {id for id, _ in found if ".shop." in id or PEOPLE in id or ".amount" in id}
    clinic.edit_compiled_sql(model, new, old)
    clinic.lineage("sync")
    assert stale(clinic) == set()


def test_undoing_needs_no_sync_of_what_an_ephemeral_model_reads(clinic):
    clinic.edit_compiled_sql("callers", "id > 0", "id > 1")
    clinic.lineage("sync", "--no-cache")
    assert ("warehouse.main.callers.n", "column") in stale(clinic)
    clinic.edit_compiled_sql("callers", "id > 1", "id > 0")
    clinic.lineage("sync")
    assert stale(clinic) == set()


@pytest.mark.slow
def test_other_sql_for_another_of_dbts_commands_is_no_edit(clinic):
    clinic.edit_compiled_sql("days", "range(9)", "range(9) where false")
    clinic.lineage("sync")
    assert stale(clinic) == set()
    # The branch that is not compiled now is edited, which shows once it is.
    clinic.edit_manifest("days", lambda n: n.update(raw_code=f"{n['raw_code']} {{# edited #}}"))
    clinic.lineage("sync", "--no-cache")
    clinic.edit_compiled_sql("days", "where false", "where true")
    clinic.lineage("sync")
    assert ("warehouse.main.days", "table") in stale(clinic)


def test_layout_and_a_new_column_make_nothing_stale(clinic):
    clinic.edit_compiled_sql("visits", "where not is_void", "AS f\nWHERE NOT (f.is_void) -- paid")
    clinic.edit_compiled_sql("visits", "amount from", "amount, amount + 1 as more from")
    clinic.edit_compiled_sql("bills", "sum(amount)", "sum((amount))")
    for _ in range(2):
        clinic.lineage("sync")
        assert stale(clinic) == set()


@pytest.mark.slow
def test_after_an_edit_a_copy_can_get_its_own_text_and_the_old_rows_make_it_stale(clinic):
    clinic.edit_compiled_sql(*FLIP)
    clinic.lineage("sync")
    copy = f"{VISITS}.amount"
    clinic.lineage("review", "edit", clinic.text(copy)["description_id"], "--text", "Voided.")
    assert clinic.text(copy)["status"] == "approved"
    clinic.edit_compiled_sql("visits", "where is_void", "where not is_void")
    clinic.lineage("sync")
    assert stale(clinic) == {(copy, "column"), ("warehouse.main.between_them.amount", "column")}


def test_apply_alone_writes_no_text_that_the_manifest_has_outdated(clinic):
    dry_runs = (["apply"], ["apply", "--yaml"], ["publish", "openlineage"])
    assert all(TEXT in clinic.lineage(*each, "--dry-run").out for each in dry_runs)
    clinic.edit_compiled_sql(*FLIP)
    before, kept = clinic.everything(), clinic.text(f"{PEOPLE}.key")["text"]
    for each in dry_runs:
        printed = clinic.lineage(*each, "--dry-run").out
        assert TEXT not in printed and kept[:20] in printed
    assert clinic.everything() == before
    clinic.lineage("apply")
    assert TEXT not in clinic.comments().values() and kept in clinic.comments()["people.key"]


@pytest.mark.parametrize("step", ["sync", "run"])
@pytest.mark.sampled
def test_approving_in_bulk_confirms_no_stale_text(clinic, step):
    clinic.edit_compiled_sql(*FLIP)
    clinic.lineage(step)
    assert "stale" in clinic.lineage("review", "approve", "--all").err
    assert (BILLED, "column") in stale(clinic)
    # Only `run` has drafted the table's text again.
    assert ((BILLS, "table") in stale(clinic)) == (step == "sync")


def configure(shop, model, config):
    shop.edit_manifest(model, lambda node: node["config"].update(config))


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("post-hook", [{"sql": "delete from {{ this }} where amount > 5"}]),
        ("sql_header", "set variable least = 5;"),
        ("unique_key", ["customer_id"]),
    ],
)
@pytest.mark.slow
def test_what_runs_around_a_query_changes_its_rows_too(clinic, key, value):
    configure(clinic, "visits", {key: value})
    clinic.lineage("apply")
    assert (BILLED, "column") in stale(clinic) and TEXT not in clinic.comments().values()
    configure(clinic, "visits", {key: None})
    clinic.lineage("apply")
    assert stale(clinic) == set() and clinic.comments()["bills.billed"] == TEXT


def test_a_hook_that_grants_or_keeps_a_log_changes_no_rows(clinic):
    hooks = ["grant select on {{ this }} to bi", "insert into manual.targets values (1)"]
    configure(clinic, "visits", {"post-hook": [{"sql": sql} for sql in hooks]})
    clinic.lineage("sync")
    assert (BILLED, "column") not in stale(clinic)


@pytest.mark.slow
def test_apply_alone_writes_no_copy_of_a_description_that_the_yaml_has_lost(clinic):
    def document(text):
        columns = {"billed": {"name": "billed", "description": text}} if text else {}
        clinic.edit_manifest("bills", lambda node: node.update(columns=columns))

    for edit in ("In cents.", None):
        document("In euros.")
        clinic.lineage("run")
        copy = clinic.text(f"{REPORT}.billed")["description_id"]
        clinic.lineage("review", "edit", copy, "--text", "In euros.")
        clinic.lineage("apply")
        assert clinic.comments()["report.billed"] == "In euros."
        assert "has changed" not in clinic.lineage("apply", "--dry-run").err
        document(edit)
        clinic.lineage("apply")
        assert "In euros." not in clinic.comments().values()


def test_nor_does_it_put_such_a_text_into_yaml(clinic):
    clinic.edit_compiled_sql(*FLIP)
    clinic.lineage("apply", "--yaml")
    written = "".join(path.read_text() for path in clinic.root.glob("models/*.yml"))
    assert TEXT not in written and clinic.text(f"{PEOPLE}.key")["text"][:20] in written


@pytest.mark.parametrize("text", [TEXT, f"{TEXT}\n\nIn {{{{ euros }}}}: net."])
@pytest.mark.sampled
def test_our_text_in_yaml_goes_stale_too_and_is_replaced(clinic, text):
    clinic.lineage("review", "edit", clinic.text(BILLED)["description_id"], "--text", text)
    clinic.lineage("apply", "--yaml")
    for model in ("bills", "report"):  # As dbt would read it.
        clinic.edit_manifest(model, lambda n: n["columns"].update(billed={"description": text}))
    clinic.lineage("sync")
    assert clinic.text(BILLED)["status"] == "documented"
    clinic.edit_compiled_sql(*FLIP)
    assert "went stale" in clinic.lineage("sync").err
    assert {(BILLED, "column"), (f"{REPORT}.billed", "column")} <= stale(clinic)
    clinic.lineage("review", "edit", clinic.text(BILLED)["description_id"], "--text", "Voided.")
    clinic.lineage("apply", "--yaml")
    written = "".join(path.read_text() for path in clinic.root.glob("models/*.yml"))
    assert TEXT not in written and written.count("Voided.") == 2
