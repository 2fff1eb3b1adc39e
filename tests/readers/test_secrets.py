"""Which literals of a script are hidden. Each case lists what must go, and the rest must stay."""

import pytest
import sqlglot
from fivetran_lineage.dbt.last_builds import Build
from fivetran_lineage.sql.secrets.scrubber import Scrubber, scrubbed

S = "wintermute"
# Made up, and put together here so that no scanner takes this file for a leak.
JWT = "eyJ" + "hbGciOiJub25lIn0.eyJzdWIiOiJ0ZXN0In0.c2lnbmF0dXJl"
AWS = "AKIA" + "TESTTESTTESTTEST"
PEM = "-----BEGIN PRIVATE" + " KEY-----\nbm90IGEga2V5\n-----END PRIVATE KEY-----"

HIDDEN = [
    (f"select md5(lower('{S}' || '-' || email)) from t where status = 'void'", S),
    (f"with c as (select '{S}' as v) select md5(c.v || email) from t cross join c", S),
    (f"with c as (select '{S}' v), d as (select v as w from c) select sha256(w || a) from d, t", S),
    (f"with c(v) as (select '{S}') select md5((select v from c) || email) from t", S),
    (f"with c as (select '{S}') select md5((select * from c) || email) from t", S),
    (f"select md5(x.v || email) from t, (values ('{S}', 'kept here')) as x(v, w)", S),
    (f"select '{S}' as v, md5(v || email) as h, 'a constant' as c from t", S),
    (f"select md5(j) from (select concat(email, '{S}') as j from t where kind = 'regular')", S),
    (f"select md5(v || a) from (select null as v union all select '{S}'), t", S),
    (f"set variable v = '{S}'; select md5(getvariable('v') || email) from t", S),
    (f"create macro v() as '{S}'; select md5(v() || email) from t", S),
    (f"create macro mask(a, b) as md5(a || b); select mask(email, '{S}') from t", S),
    (f"select md5(p.v || email) from (select {{'v': '{S}'}} as p), t", S),
    (f"select md5($${S}$$ || email) from t -- it's salted with {S}", S),
    (f"select 1 -- , md5('{S}' || email)\nfrom t", S),
    (f"select encrypt(email, '{S}', 'aes'), hmac(email, '{S}', 'sha256') from t", S),
    ("select hmac(email, 'abc', 'sha256') from t", "abc"),
    ("select md5('x7!q' || email), md5('NaCl' || id) from t", "x7!q", "NaCl"),
    ("with c as (select 'ab' as salt) select md5(salt || email) from t, c", "ab"),
    ("select md5(case when eu then 'k9$Tq2zz' else 'other' end || email) from t", "k9$Tq2zz"),
    ("select md5('it''s a salt' || email) from t", "it''s a salt"),
    (f"select 'https://api.shop.example/v1/geo?api_key={S}&format=json&q=' || zip from t", S),
    (f"select 'https://x.example/a?id=' || id || '&token=' || '{S}' || '&v=2' from t", S),
    (f"with c as (select '{S}' as v) select concat('https://x.example/?sig=', c.v) from c", S),
    (f"select u || v from (select 'https://x.example/?key=' as u, '{S}' as v)", S),
    (f"select 'https://{S}@git.example/shop'", S),
    (f"select 'postgres://reader:{S}@db.example:5432/shop'", S),
    (f"select 'https://' || 'reader' || ':' || '{S}' || '@x.example/path'", S),
    (f"select format('https://x.example/{{}}?token={{}}', 'orders', '{S}')", S),
    (f"select '{S}' as api_key, 'ETH' as token, 'bearer' as token_type", S),
    (f"select '{JWT}' as a, '{AWS}' as b", JWT, AWS),
    (
        "select 'Bearer 4f9a8b7c' as a, 'f3K9xQ2mZ8vB1nL7pR4tW6yH' as b",
        "4f9a8b7c",
        "f3K9xQ2mZ8vB1nL7pR4tW6yH",
    ),
    (f"select md5(case when email is not null then email || '{S}' else 'missing' end) from t", S),
    (f"select md5(iff(a is null, 'missing', concat(a, '{S}'))), md5(nvl(a, b || '{S}')) from t", S),
    (f"select md5(string(concat(email, '{S}'))), md5(validate(a || 'k9$Tq')) from t", S, "k9$Tq"),
    (f"select md5(json_object('address', email, 'extra', '{S}')) from t", S),
    (f"select md5(json_build_array(email, '{S}')::text) from t", S),
    ("select md5(rpad(email, 64, 'k9$Tq2zz')) from t", "k9$Tq2zz"),
    (f"select (email || '{S}').md5(), email.concat('k9$Tq').sha256() from t", S, "k9$Tq"),
    (f"select murmur3(email || '{S}'), checksum(email, 'k9$Tq') from t", S, "k9$Tq"),
    (f"select md5(email) from (select * replace (email || '{S}' as email) from t)", S),
    (f"select md5(w || a) from t, (select * rename (v as w) from (select '{S}' as v))", S),
    (f"select md5(email || v) from t, unnest(['{S}']) as u(v)", S),
    (f"with c as (select '{S}' as system_seed) select md5(email || system_seed) from t, c", S),
    ("select 'https://x.example/?user_key=q81xw7&sort_key=address2'", "q81xw7"),
    (f"select 'https://x.example/?next=a%3Fapi_key%3D{S}%26v%3D2'", S),
]
FIELD = "3f9a1b2c4d5e6f7a8b9c0d1e2f3a4b5c6d7e8f90"
KEPT = [
    "select md5(columns('email_address')), md5(identifier('phone_number')) from t",
    f"select p ->> '{FIELD}', p['{FIELD}'], json_extract_string(p, '$.{FIELD}') from t",
    f"select * from t pivot (sum(a) for k in ('{FIELD}', 'b'))",
    "select * from t where price_id = 'price_1MoBy5LkdIwHu7ixZhnattbh'",
    "select md5(id || '-' || 'invoice') as id, 'invoice' as record_type from t",
    "select md5(m || id) from (select 'revenue' as m, id from t union select 'refunds', id from u)",
    "select md5(c) from (select case when x then 'B2B' else 'Salt Lake City' end as c from t)",
    "select md5(m || k) from (select miles * 1609 as m, bytes / 1024 as k from t)",
    "select md5(d) from (select date_trunc('quarter', (y || '-01-01')::date) as d from t)",
    "select md5(a || b) from (select contains(x, 'premium') a, lag(x, 1, 'nothing') b from t)",
    "select hashtag_count('summer_sale'), cryptocurrency('bitcoin') from t",
    "select md5(id || 'void') from t where status <> 'void'",
    "select md5(id || 'refunded') from t where status in ('refunded', 'cancelled')",
    "select md5(cast(coalesce(cast(a as varchar(16777216)), '_dbt_utils_surrogate_key_null_')"
    " || '-' || coalesce(b, 'unknown') as text)) from t",
    "select md5(case when a = 'enterprise' then 'Large account' else '18-24' end) from t",
    "select md5(iff(a > 10000, 'expensive', 'affordable')) from t",
    "select md5(json_extract_string(p, '$.holder.passport') || (p ->> 'customer_ref')) from t",
    "select md5(strftime(d, '%Y-%m-%d') || to_char(d, 'YYYY-MM')"
    " || date_trunc('quarter', d)) from t",
    "select sha2(regexp_replace(phone, '[^0-9]+', ''), 256), hash(id) % 1024 from t",
    "select md5(source || id) from (select 'shopify' as source, 'USD' as c, id from t)",
    "select 'https://shop.example/orders/2024/f3K9xQ2mZ8vB1nL7pR4tW6yH?sort_key=name&id=' || id",
    "select split_part(url, 'token=', 2), regexp_extract(url, 'key=([^&]+)') from t"
    " where url like '%api_key=%' and event = 'password_reset'",
    "select 'ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789', 'OpportunityLineItemSchedule2024' as key",
    "select 'Y' as has_password, 'a constant' as v, md5(email) from t group by 1, 2",
]


@pytest.mark.parametrize("case", HIDDEN, ids=lambda case: case[0][:70])
def test_a_secret_goes_and_nothing_else(case):
    sql, *secrets = case
    expected = sql
    for secret in secrets:
        expected = expected.replace(secret, "*****")
    assert scrubbed(sql, "duckdb") == expected
    assert scrubbed(expected, "duckdb") == expected


@pytest.mark.parametrize("sql", KEPT)
def test_ordinary_literals_stay(sql):
    assert scrubbed(sql, "duckdb") == sql


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("snowflake", f"set v = '{S}'; select sha2($v || email, 256) from t"),
        ("snowflake", f"create function f(a text) returns text as $$ md5(a || '{S}') $$"),
        ("snowflake", f"create function f(a text) returns text as 'md5(a || ''{S}'')'"),
        (
            "bigquery",
            f'declare v string default "{S}"; select farm_fingerprint(concat(v, a)) from t',
        ),
        ("postgres", f"set app.v = '{S}'; select md5(current_setting('app.v') || a) from t"),
        ("postgres", f"select pgp_sym_encrypt(a, E'{S}', 'cipher-algo=aes256') from t"),
    ],
)
def test_each_dialects_variables_and_quotes(dialect, sql):
    assert scrubbed(sql, dialect) == sql.replace(S, "*****")


def test_a_number_stays_a_number_and_lines_keep_their_numbers():
    sql = f"select hash(id + 918273), md5(a || 42), '{PEM}' as k, 42 as n\nfrom t"
    hidden = scrubbed(sql, "duckdb")
    assert hidden == "select hash(id + 00000), md5(a || 00000), '*****'\n\n as k, 42 as n\nfrom t"
    assert sqlglot.parse_one(hidden, "duckdb").named_selects[-2:] == ["k", "n"]
    built = Build(None, f"create table x as (\n{sql}\n);", True)
    assert built.ran(hidden) and not built.ran(hidden.replace("42 as n", "43 as n"))


def test_a_key_still_names_its_field_where_the_same_word_is_hashed():
    sql = "select md5(id || 'passport'), p ->> 'passport', p['passport'] from t"
    assert scrubbed(sql, "duckdb") == sql.replace("passport", "*****", 1)


def test_a_constant_is_followed_upstream_and_not_into_a_namesake():
    sql = {"a": f"select '{S}' as v", "b": "select * from a", "c": "select md5(v || x) from b"}
    sql["other"] = "select 'unrelated' as v"
    scrubber = Scrubber("duckdb", {"b": ["a"], "c": ["b"]})
    scrubber.read(sql.items())
    assert {id: scrubber.hide(id, text) for id, text in sql.items()} == sql | {
        "a": "select '*****' as v"
    }


@pytest.mark.parametrize("sql", [case[0] for case in HIDDEN] + ["md5(" * 100 + "'x'"], ids=len)
def test_sql_that_is_cut_anywhere_is_still_read(sql):
    for end in range(0, len(sql), 1 + len(sql) // 150):
        assert scrubbed(sql[:end], "duckdb").count("\n") == sql[:end].count("\n")
        scrubbed(sql[end:], "snowflake")
