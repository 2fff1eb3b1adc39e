"""Which columns of a dbt project hold personal data, by what its SQL gives away."""

import pytest
from fivetran_lineage.graph.index import Index
from fivetran_lineage.pii import find_pii

from tests.support.manifests import Artifacts, short
from tests.support.shop import CUSTOMERS, PEOPLE, STAGING, TOTALS

RELIGION, EMAIL, PASSPORT = "religion clear", "email clear", "national_id clear"


def make(tmp_path, adapter="duckdb"):
    project = Artifacts(tmp_path, adapter)
    project.source("people", "id email religion plan salary birth_date mrn payload")
    project.source("religions", "id label family")
    project.source("codes", "label code")
    project.source("orders", "id buyer amount mrn")
    return project


def personal(project, **options):
    found = find_pii(Index(project.read(**options).graph))
    return {short(id): f"{pii.pii_class} {pii.pii_handling}" for id, pii in found.items()}


def of_model(tmp_path, sql, adapter="duckdb"):
    project = make(tmp_path, adapter)
    project.model("m", sql)
    assert not project.read().graph.gaps
    return {id[2:]: said for id, said in personal(project).items() if id.startswith("m.")}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("case when religion = 1 then 'a' when religion = 2 then 'b' end", RELIGION),
        ("case religion when 1 then 'a' else 'b' end", RELIGION),
        ("iff(religion in (1, 2), 'a', 'b')", RELIGION),
        ("decode(religion, 1, 'a', 2, 'b')", RELIGION),
        ("max(case when religion = 1 then 'a' end)", RELIGION),
        ("case when email is not null and religion = 1 then 'a' end", RELIGION),
        ("case when religion = 1 then 'a' else md5(religion) end", RELIGION),
        ("case when salary > 9 then 'high' end", "financial clear"),
        ("md5(case when religion = 1 then 'a' end)", "religion hashed"),
        ("case when md5(religion) = 'f' then 'a' end", "religion hashed"),
        ("case when email is null then null else md5(email) end", "email hashed"),
        ("case when email like '%@%' then md5(email) end", "email hashed"),
        ("md5(email) || (email is null)", "email hashed"),
        ("email is null", None),
        ("not (lower(email) is not null)", None),
        ("email is distinct from null", None),
        ("coalesce(email, '') <> ''", None),
        ("nvl2(email, 'a', 'b')", None),
        ("decode(email, null, 'a', 'b')", None),
        ("case when email is null then 'a' else plan end", None),
        ("nvl2(plan, email, 'b')", EMAIL),
        ("count(case when religion = 1 then 1 end)", None),
        ("sum(case when religion = 1 then 1 else 0 end)", None),
        ("max(plan) filter (where religion = 1)", None),
        ("row_number() over (partition by case when religion = 1 then 1 end order by id)", None),
    ],
)
def test_a_condition_spreads_what_it_reveals(tmp_path, expression, expected):
    direct = f"select {expression} as x from {{people}} where religion = 3"
    later = f"with a as ({direct}), b as (select * from a) select upper(x) as x from b"
    for sql in (direct, later):
        assert of_model(tmp_path, sql, "snowflake").get("x") == expected


def test_a_name_says_what_a_condition_spells_out(tmp_path):
    sql = "select if(plan = 1, 'a', 'b') as faith, if(plan = 1, 'a', 'b') as phone from {people}"
    assert of_model(tmp_path, sql) == {"faith": RELIGION}


def test_a_flag_holds_no_email_address_and_can_give_away_a_religion(tmp_path):
    sql = """select if(email like '%@x', 1, 0) as is_staff, if(religion = 1, 1, 0) as is_one,
        lower(email) as has_been_lowered from {people}"""
    assert of_model(tmp_path, sql) == {"is_one": RELIGION, "has_been_lowered": EMAIL}


def test_a_null_test_stays_blind_through_a_later_condition(tmp_path):
    sql = """with a as (select email is null as lacks, religion = 1 as one from {people})
        select if(lacks, 'a', 'b') as email, if(one, 'a', 'b') as y from a"""
    assert of_model(tmp_path, sql) == {"y": RELIGION}


@pytest.mark.parametrize(
    "sql",
    [
        "select p.plan, r.label as x from {people} p join {religions} r on r.id = p.religion",
        "select p.plan, r.label as x from {religions} r left join {people} p on p.religion = r.id",
        "select plan, upper(label) as x from {people}, {codes} where code = religion::text",
        "select plan, (select label from {religions} r where r.id = p.religion) x from {people} p",
        "select exists (from {codes} where code = religion and label = 'a') x from {people}",
        "select plan, (select max(label) from {codes} where code = religion) x from {people}",
        "select plan, label as x from (select plan, religion as code from {people}) "
        "join {codes} using (code)",
        "select plan, x from {people} join (values (1, 'a')) v (k, x) on v.k = religion",
        "with v as (select 1 as k, 'a' as x union all select 2, 'b'), "
        "j as (select * from {people} join v on k = religion) select plan, x from j",
        "select a.label as x, b.label as y from {people} p "
        "join {codes} a on a.code = p.religion join {codes} b on b.code = p.plan",
        "select c.label as x from {people} p join {religions} r on r.id = p.religion "
        "join {codes} c on c.code = r.family",
        "select o.amount, r.label as x from {orders} o join {people} p on p.email = o.buyer "
        "join {religions} r on r.id = p.religion",
    ],
)
def test_a_label_holds_what_it_is_looked_up_by(tmp_path, sql):
    assert of_model(tmp_path, sql) == {"x": RELIGION}


@pytest.mark.parametrize(
    "sql",
    [
        "select o.amount, p.plan from {people} p join {orders} o on o.buyer = p.email",
        "select o.amount, p.plan from {people} p join {orders} o on o.id = p.email",
        "select o.amount, p.plan from {people} p join {orders} o using (mrn)",
        "select q.plan from {people} p join {people} q on q.religion = p.religion",
        "select (select max(amount) from {orders} where buyer = email) as x from {people}",
        "select r.id is null as x from {people} p left join {religions} r on r.id = p.religion",
        "select count(r.label) as x from {people} p join {religions} r on r.id = p.religion",
        "select r.label from {people} p join {religions} r on r.id = p.plan where religion = 1",
    ],
)
def test_other_joins_spread_nothing(tmp_path, sql):
    assert of_model(tmp_path, sql) == {}


def test_of_two_tables_with_the_same_code_the_one_about_people_is_no_lookup(tmp_path):
    project = Artifacts(tmp_path, "duckdb")
    project.source("diagnosis_codes", "diagnosis_code label")
    project.source("diagnosis_log", "diagnosis_code patient_id room")
    sql = "select label, room from {diagnosis_log} join {diagnosis_codes} using (diagnosis_code)"
    project.model("m", sql)
    assert [id for id in personal(project) if id.startswith("m.")] == ["m.label"]


def test_a_lookup_is_followed_without_a_catalog_and_adds_no_edge(tmp_path):
    project = Artifacts(tmp_path, "duckdb")
    project.source("people")
    project.source("kinds")
    project.model("m", "select k.* from {people} p join {kinds} k on k.id = p.religion")
    project.model("n", "select label from {m}")
    assert project.read().into("m.label") == ["kinds.label identity"]
    assert personal(project)["n.label"] == RELIGION


@pytest.mark.parametrize(
    ("adapter", "expression"),
    [
        ("duckdb", "json_extract_string(payload, '$.holder.KEY')"),
        ("duckdb", "payload -> 'holder' ->> 'KEY'"),
        ("duckdb", "upper(payload -> 'holder' ->> 'KEY')"),
        ("duckdb", "json_value(payload::json, '$.holders[0].KEY')"),
        ("duckdb", "json_extract(payload, '/holder/KEY')"),
        ("duckdb", "payload.holder.KEY"),
        ("duckdb", "upper(p.payload.holder.KEY)"),
        ("duckdb", "struct_extract(payload['holder'], 'KEY')"),
        ("snowflake", "payload:holder.KEY::string"),
        ("snowflake", "parse_json(payload)['holders'][id]['KEY']"),
        ("snowflake", "get(get_path(payload, 'a.holder'), 'KEY')"),
        ("postgres", "payload #>> '{holder, KEY}'"),
        ("postgres", "jsonb_extract_path_text(payload, 'holder', 'KEY')"),
        ("postgres", "(payload).KEY"),
        ("redshift", "json_extract_path_text(payload, 'holder', 'KEY', true)"),
        ("databricks", "get_json_object(payload, '$.holder.KEY')"),
        ("databricks", "from_json(payload, 'a string').KEY"),
        ("bigquery", "json_value(payload, '$.holder.KEY')"),
    ],
)
def test_a_key_names_what_is_taken_out_of_a_document(tmp_path, adapter, expression):
    doc, other = (expression.replace("KEY", key) for key in ("passport_number", "colour"))
    sql = f"""with a as (select {doc} as doc, {other} as other, payload, id from {{people}} p)
        select doc, other, md5(doc) as key, payload as whole, id from a"""
    expected = {"doc": PASSPORT, "key": "national_id hashed", "whole": PASSPORT}
    assert of_model(tmp_path, sql, adapter) == expected


def test_a_documents_keys_keep_their_own_classes_across_models(tmp_path):
    project = make(tmp_path, "snowflake")
    project.model("a", "select payload:holder as h, payload:product as p from {people}")
    project.model(
        "b",
        """select h:passportNumber as w, h:email as x, p:name as y, h:colour as z,
        f.value:phone as v, f.value:kind as u from {a}, lateral flatten(h:contacts) f""",
    )
    found = {id: said for id, said in personal(project).items() if id[:2] in ("a.", "b.")}
    assert found == {"a.h": PASSPORT, "b.w": PASSPORT, "b.x": EMAIL, "b.v": "phone clear"}
    assert personal(project)["people.payload"] == PASSPORT


def test_a_structs_type_names_its_fields(tmp_path):
    project = Artifacts(tmp_path, "bigquery")
    project.source("trips", {"who": "STRUCT<ssn STRING, seat STRING>"})
    project.model("m", "select who.seat as a, who as b from {trips}")
    assert personal(project) == {"trips.who": PASSPORT, "m.b": PASSPORT}


@pytest.mark.parametrize(
    "declared",
    [
        {"meta": {"pii": "health"}},
        {"config": {"meta": {"pii_class": "health"}}},
        {"source_meta": {"pii": "health"}},
        {"tags": ["pii:health"]},
    ],
)
def test_a_table_is_declared_as_a_whole(tmp_path, declared):
    project = Artifacts(tmp_path)
    columns = {"site": {"meta": {"pii": False}}}
    project.source("visits", "notes site _fivetran_synced", columns=columns, **declared)
    project.model("m", "select md5(notes) as a, site from {visits}")
    assert personal(project) == {"visits.notes": "health clear", "m.a": "health hashed"}


def test_a_models_mark_does_not_reach_back_or_undo_a_hash(tmp_path):
    project = Artifacts(tmp_path)
    project.source("s", "note email")
    project.model("m", "select note, md5(email) as k, 1 as one from {s}", meta={"pii": True})
    assert personal(project) == {
        "s.email": EMAIL,
        "m.note": "personal clear",
        "m.k": "email hashed",
    }


def test_a_table_may_list_its_columns(tmp_path):
    project = Artifacts(tmp_path)
    project.seed("s", "a b", meta={"pii": ["a"]})
    assert personal(project) == {"s.a": "personal clear"}


def test_a_table_without_personal_data_overrules_names_and_not_lineage(tmp_path):
    project = Artifacts(tmp_path)
    project.source("desks", "phone", meta={"pii": False})
    project.source("people", "email")
    project.model("m", "select phone, email from {desks}, {people}", meta={"pii": False})
    assert personal(project) == {"people.email": EMAIL, "m.email": EMAIL}


@pytest.mark.parametrize(
    ("name", "handling"),
    [
        ("pre_hash_email", "clear"),
        ("prehash_email", "clear"),
        ("unhashed_email", "clear"),
        ("email_unhashed", "clear"),
        ("email_to_hash", "clear"),
        ("email_before_hashing", "clear"),
        ("not_hashed_email", "clear"),
        ("hash_input_email", "clear"),
        ("email_hash", "hashed"),
        ("sha256_email", "hashed"),
    ],
)
def test_a_name_that_mentions_a_hash(tmp_path, name, handling):
    project = Artifacts(tmp_path)
    project.source("s", name)
    assert personal(project) == {f"s.{name}": f"email {handling}"}


def test_a_name_is_no_evidence_of_a_hash_that_the_sql_lacks(tmp_path):
    sql = "select lower(email) as email_hash, lower(plan) as phone_hash from {people}"
    assert of_model(tmp_path, sql) == {"email_hash": EMAIL, "phone_hash": "phone unknown"}


def test_behind_a_gap_the_class_is_not_another_columns(tmp_path):
    project = make(tmp_path)
    project.model(
        "m",
        """select md5(email) || lost as a, md5(email) || lost as email, email || lost as b,
        lost as c, md5(email) as d from {people}""",
    )
    project.model("n", "select b, c || d as e from {m}")
    project.model("u", "select plan as phone from {people} union all select lost from {orders}")
    found = personal(project)
    assert found["m.a"] == found["m.c"] == found["n.e"] == "unknown unknown"
    assert found["m.b"] == found["n.b"] == "unknown clear"
    assert (found["m.email"], found["m.d"]) == ("email unknown", "email hashed")
    assert "people.plan" not in found


def test_the_edges_of_earlier_sql_vouch_for_nothing(tmp_path):
    project = make(tmp_path)
    project.model("m", "select from where {people}")
    earlier = {"db.main.m": "select md5(email) as a, plan as b from db.raw.people"}
    found = personal(project, earlier_sql=earlier)
    assert found["m.a"] == found["m.b"] == "unknown unknown"


@pytest.mark.slow
def test_the_public_model_has_all_this_also_after_a_review(shop):
    shop.edit_compiled_sql(
        "stg_customers",
        "select id,",
        "select id, email_address is null as lacks, data ->> 'passport_number' as doc,"
        " case when data ->> 'religion' = '1' then 'a' end as kind, data ->> 'hue' as hue,",
    )
    shop.edit_manifest("totals", lambda node: node.update(meta={"pii": "financial"}))
    shop.lineage("sync")
    shop.lineage("review", "pii", "people.order", "personal")  # It reads the graph from the store.
    found = dict(shop.values("select column_id, pii_class from main_lineage.lineage__pii"))
    classes = [found.get(f"{STAGING}.{name}") for name in ("lacks", "doc", "kind", "hue")]
    assert classes == [None, "national_id", "religion", None]
    assert f"{CUSTOMERS}.data" in found and f"{PEOPLE}.order" in found
    assert found[f"{TOTALS}.total"] == "financial"
    assert (f"{CUSTOMERS}.data", f"{STAGING}.kind", "conditional") in shop.edges()
