"""No secret of a project's SQL is kept or sent, and those that were kept earlier are cleared."""

import json
import shutil

import pytest
from fivetran_lineage.integrations.catalogs.shared.merging import merged_text
from fivetran_lineage.integrations.catalogs.shared.rich_text import as_html, is_ours
from fivetran_lineage.sql.secrets.scrubber import Scrubber

from tests.support.cli import lineage
from tests.support.llm_server import completion
from tests.support.once import built_once
from tests.support.shop import STORE, Shop, emptying, stored

CTE, UPSTREAM, EPHEMERAL, HEADER, HOOK, SIDE, VAR, URL = SECRETS = (
    "cte-9Xq41z",
    "wintermute",
    "neuromancer",
    "head-7Kp2w",
    "hook-3Vn8r",
    "side-5Tb6m",
    "var-2Hc9d",
    "url4Jf7s",
)
MODELS = {
    "config": f"select '{UPSTREAM}' as v, 'shopify' as source",
    "inner": "{{ config(materialized='ephemeral') }}" + f" select '{EPHEMERAL}' as w",
    "bystander": "select id, w from {{ ref('stg_customers') }}, {{ ref('inner') }}",
    "salted": f"""{{{{ config(materialized='table',
            sql_header="create temp macro mask(a) as md5(a || '{HEADER}');",
            post_hook="update {{{{ this }}}} set late = md5(tax_id || '{HOOK}')") }}}}
        with s as (select '{CTE}' as x)
        select id, md5(s.x || email) as a, md5(v || w || source || email) as b, mask(email) as c,
            tax_id, tax_id as late, email || '{{{{ var("partner_secret") }}}}' as d,
            'https://geo.example/v1/find?api_key={URL}&q=' || email as link,
            md5(coalesce(email, '_dbt_utils_surrogate_key_null_') || '-' || id) as sk
        from {{{{ ref('stg_customers') }}}}, s, {{{{ ref('config') }}}}, {{{{ ref('inner') }}}}
        where tax_id <> 'void'""",
    "growing": f"""{{{{ config(materialized='incremental') }}}}
        select id, {{% if is_incremental() %}} md5(email || '{SIDE}') {{% else %}} md5(email)
        {{% endif %}} as e from {{{{ ref('stg_customers') }}}}""",
    "unnamed": f"select md5(email || '{HOOK}') from {{{{ ref('stg_customers') }}}}",
    "below": "select upper(link) as link, count(a) as n from {{ ref('salted') }} group by 1",
}
SALTED = "warehouse.main.salted"


def add_secrets(shop):
    shop.configure({"vars": {"partner_secret": VAR}})
    shop.write("lineage.yml", {"publish": {"openlineage": {"file": "events.jsonl"}}})
    for name, sql in MODELS.items():
        shop.write(f"models/{name}.sql", sql)


@pytest.fixture
def salted(built_shop, tmp_path_factory, tmp_path):
    def build(folder):
        shop = built_shop.copy_to(folder)
        add_secrets(shop)
        shop.dbt("run", "--exclude", "package:fivetran_lineage")

    return Shop.at(built_once(tmp_path_factory, "salted", build)).copy_to(tmp_path / "salted")


def repeat_the_facts(request):
    """As a model does that quotes what it was told."""
    told = json.dumps(request.body)
    return completion({key: f"Uses {', '.join(shown(told)) or 'no salt'}." for key in request.keys})


def shown(text):
    return [f"'{secret}'" for secret in (*SECRETS, "gone-8Lw3y") if secret in str(text)]


def our_files(shop):
    files = [*shop.root.glob("target/lineage*"), *shop.root.glob("events.jsonl")]
    return [file.read_text() for file in files if file.is_file()]


def statuses(shop):
    return {(r["subject_id"], r["kind"]): r["status"] for r in shop.rows("lineage__descriptions")}


def test_no_secret_is_stored_sent_or_shown_and_a_new_salt_changes_nothing(salted, llm):
    salted.lineage("run")
    salted.lineage("review", "approve", "--all")
    said = [salted.lineage(*each) for each in (["apply"], ["site"], ["publish", "openlineage"])]
    said.append(
        lineage("edges", "--manifest", salted.root / "target/manifest.json", "--format", "json")
    )
    kept = str(
        [salted.everything(dead=True), our_files(salted), [(each.out, each.err) for each in said]]
    )
    prompts = str([request.body for request in llm.requests])
    assert shown(kept + prompts) == []
    for ordinary in ("void", "shopify", "_surrogate_key_null_", "geo.example/v1/find?api_key="):
        assert ordinary in kept and ordinary in prompts
    email, tax_id = (f"warehouse.main.stg_customers.{name}" for name in ("email", "tax_id"))
    edges = {edge[:2] for edge in salted.edges()}
    assert {(email, f"{SALTED}.{name}") for name in ("a", "b", "c", "d", "link")} <= edges
    assert (tax_id, f"{SALTED}.late") in edges
    assert not [gap for gap in salted.rows("lineage__gaps") if ".main." in gap["subject_id"]]

    before = statuses(salted)
    salted.edit_compiled_sql("salted", CTE, "next-1Zr5u")
    salted.lineage("sync")
    assert statuses(salted) == before


def test_a_new_salt_has_an_impact_and_neither_salt_is_shown(salted):
    old = shutil.copytree(salted.root / "target", salted.root / "old")
    salted.edit_compiled_sql("salted", CTE, "gone-8Lw3y")
    salted.edit_manifest(
        "salted", lambda node: node.update(raw_code=node["raw_code"].replace(CTE, "gone-8Lw3y"))
    )
    said = salted.lineage("impact", "--state", old, "--format", "json")
    changed = {change["id"] for change in said.json["changes"]}
    assert f"{SALTED}.a" in changed and not changed & {f"{SALTED}.link", f"{SALTED}.sk"}
    assert shown(said) == []


def test_an_error_that_quotes_a_salt_is_shown_without_it(salted):
    salted.lineage("sync")
    path = salted.root / "target/run_results.json"
    run = json.loads(path.read_text())
    (result,) = (each for each in run["results"] if each["unique_id"] == "model.shop.salted")
    result.update(status="error", message=f"Cannot cast '{CTE}' to a number")
    path.write_text(json.dumps(run))
    assert "Cannot cast '*****' to a number" in salted.lineage("diagnose").out


@pytest.mark.slow
def test_what_was_stored_before_is_cleared_and_all_decisions_stand(salted, llm, monkeypatch):
    llm.script = repeat_the_facts
    with monkeypatch.context() as earlier:
        earlier.setattr(Scrubber, "read", lambda self, texts: None)
        earlier.setattr(Scrubber, "add", lambda self, owner, value: None)
        salted.edit_compiled_sql("salted", CTE, "gone-8Lw3y")
        salted.lineage("run")
        salted.edit_compiled_sql("salted", "gone-8Lw3y", CTE)
        salted.lineage("run")
        salted.lineage("review", "approve", "--all")
        salted.lineage("apply")
        salted.lineage("publish", "openlineage")
    salted.execute(
        emptying("scrubbed"),
        f"insert into {STORE}.decisions (description_id, note, outcome) "
        f"values ('d1', 'The salt is ''{CTE}''.', 'recorded'), ('d1', 'Mine.', 'recorded')",
    )
    (salted.root / "events.jsonl").unlink()
    rows, comments = salted.everything(dead=True)
    assert shown(rows) == shown([*set(SECRETS) - {HEADER}, "gone-8Lw3y"])
    assert shown(comments) and shown(rows["published"])
    before = statuses(salted)
    head = json.loads(salted.lineage("audit", "--format", "json").out)["head"]

    assert "were removed from" in salted.lineage("sync").err
    rows, _ = salted.everything(dead=True)
    assert {name: shown(each) for name, each in rows.items() if shown(each)} == {}
    # A column that DuckDB named after its salt has another name now, which the narrative gives.
    old, new = (
        f"warehouse.main.unnamed.md5({x})"
        for x in (f"(email || '{HOOK.lower()}')", "email || '*****'")
    )
    before = {(new if id == old else id, kind): status for (id, kind), status in before.items()}
    flow = {row["column_id"] for row in salted.rows("lineage__pii") if row["pii_class"] == "email"}
    naming = {(id, "pii_narrative") for id in flow} & before.keys()
    assert (new, "pii_narrative") in naming
    assert statuses(salted) == before | dict.fromkeys(naming, "stale")
    assert before[new, "column"] == "approved"
    notes = salted.values(f"select note from {STORE}.decisions order by 1")
    assert notes == [("Mine.",), ("The salt is '*****'.",)]
    # What a catalog holds of ours can still be told from a person's text.
    ((record,),) = salted.values(
        f"select text from {stored('written_comments')} where subject_id = '{SALTED}'"
    )
    held = comments["salted"]
    assert merged_text(held, record, "New.") == "New." and is_ours(as_html(held), as_html(record))
    assert merged_text(f"{held} Mine.", record, "New.") == f"{held} Mine."

    salted.lineage("apply")
    salted.lineage("publish", "openlineage")
    assert salted.comments().keys() == comments.keys() and "*****" in salted.comments()["salted"]
    rows, comments = salted.everything(dead=True)
    del comments[f"unnamed.md5((email || '{HOOK}'))"]  # Its own name shows the salt.
    assert shown([rows, comments, our_files(salted)]) == []
    assert "api_key=*****" in (salted.root / "events.jsonl").read_text()
    audit = json.loads(salted.lineage("audit", "--expect", head, "--format", "json").out)
    assert salted.values(f"select count(*) from {STORE}.audit_log where event = 'redaction'") == [
        (1,)
    ]

    settled = salted.everything(dead=True)
    for command in (["sync"], ["apply"], ["publish", "openlineage"]):
        salted.lineage(*command)
    assert salted.everything(dead=True) == settled

    number = audit["redacted"][0]
    salted.execute(f"update {STORE}.audit_log set actor = 'someone' where entry_number = {number}")
    assert f"Entry {number} was changed." in salted.lineage("audit", code=1).out


def test_a_literal_is_cleared_once_it_becomes_a_secret_and_no_tampering_is_covered(shop, llm):
    shop.edit_compiled_sql("stg_customers", ", tax_id", f", tax_id || '{UPSTREAM}' as tax_id")
    shop.lineage("run")
    assert shown(shop.everything(dead=True))
    ((number,),) = shop.values(
        f"select min(entry_number) from {STORE}.audit_log where prompt like '%{UPSTREAM}%'"
    )
    shop.execute(f"update {STORE}.audit_log set actor = 'someone' where entry_number = {number}")
    shop.edit_compiled_sql("people", "md5(email)", "md5(tax_id)")
    shop.lineage("apply")
    assert shown(shop.everything(dead=True)) == []
    assert shop.lineage("audit", code=1).out.strip() == f"Entry {number} was changed."
