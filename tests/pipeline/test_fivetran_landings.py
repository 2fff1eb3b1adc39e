"""Where Fivetran's tables land and what they hold, when names collide and settings change."""

import base64
import hashlib
from datetime import timedelta

import pytest
from fivetran_lineage.store.store import now
from fivetran_lineage.warehouses.base import WarehouseError
from fivetran_lineage.warehouses.duckdb import DuckDB

from tests.support.dbt_project import DbtProject
from tests.support.fivetran_api import KEY, SECRET, FivetranApi, column, schema, table
from tests.support.platform import Platform
from tests.support.shop import CUSTOMERS, PEOPLE, STORE, Shop, emptying

pytestmark = pytest.mark.usefixtures("clock")

ADDRESS = "ada@example.com"
SHA_256 = base64.b64encode(hashlib.sha256(ADDRESS.encode()).digest()).decode()
MD5 = hashlib.md5(ADDRESS.encode()).hexdigest()
#: It is readable, though only its time tells it from a digest.
IBAN = "MT84MALT011000012345MTLCAST001S"

SOURCES = [
    {"name": "home", "schema": "crm_public", "tables": [{"name": "member"}]},
    {"name": "vault", "database": "vault", "schema": "crm_public", "tables": [{"name": "member"}]},
    {"name": "hr", "tables": [{"name": "worker"}, {"name": "exposed"}]},
    {"name": "erp_sales", "tables": [{"name": "client"}]},
    {"name": "sales", "tables": [{"name": "client"}]},
    {"name": "app_public", "tables": [{"name": "person"}]},
    {
        "name": "sf",
        "tables": [
            {
                "name": "order",
                "quoting": {"identifier": False},
                "identifier": '{% if true %}"ORDER"\n{% endif %} \n',
                "columns": [
                    {
                        "name": "remark",
                        "description": "What the buyer wrote.",
                        "config": {"meta": {"pii": "health"}},
                    }
                ],
            }
        ],
    },
]
MODELS = {
    "from_vault": "select id, email as contact, phone as ring from {{ source('vault', 'member') }}",
    "o": "select id, remark from {{ source('sf', 'order') }}",
    "buyers": "select id, email from warehouse.store_eu.customer "
    "union all select id, email from warehouse.store_us.customer",
    "unreferenced": "select id from warehouse.erp_sales.client",
}
BOARD = {
    "name": "board",
    "type": "dashboard",
    "owner": {"name": "Sales"},
    "depends_on": ["ref('from_vault')"],
}
TABLES = {
    "warehouse.crm_public.member": "id email phone",
    "vault.crm_public.member": "id email phone",
    "warehouse.hr.exposed": "id email",
    "warehouse.erp_sales.client": "id email",
    "warehouse.sales.client": "id email",
    "warehouse.sf.order": "id remark",
    "warehouse.store_eu.customer": "id email",
    "warehouse.store_us.customer": "id email",
    "warehouse.app_public.person": "id email fax",
    "warehouse.pool.lead": "id email phone",
    "warehouse.again.kept": "id email",
    "warehouse.again.emptied": "id email",
}


def _platform():
    platform = Platform()
    platform.connection("fivetran_metadata", "fivetran_log")
    for id, destination in (("c1", "prod"), ("c2", "d2")):
        platform.connection("crm", connection_id=id, destination=destination)
        platform.table(id, ("public", "member"), ("crm_public", "member"), ["id", "email", "phone"])
    hr = platform.connection("hr", "workday", destination="lake")
    for name in ("worker", "exposed"):
        platform.table(hr, ("workday", name), ("hr", name), {"id": "Id", "email": "Email"})
    sf = platform.connection("sf", "salesforce")
    platform.table(sf, (None, "Order"), ("sf", "order"), ["id", "remark"])
    for name in ("store_eu", "store_us"):
        store = platform.connection(name, "shopify")
        platform.table(store, (None, "customer"), (name, "customer"), ["id", "email"])
    for id, columns in (("old", ["id", "email", "fax"]), ("new", ["id", "email"])):
        platform.connection("app", connection_id=id, deleted=id == "old")
        platform.table(id, ("public", "person"), ("app_public", "person"), columns)
    platform.connection("again", "hubspot", connection_id="gone", deleted=True)
    return platform


def _configure(api):
    def hashes(name, **more):
        return table(name, {"Email": column("email", hashed=True), **more})

    member = {"email": column("email", hashed=True), "phone": column("phone", enabled=False)}
    for id, group, columns in (("c1", "prod", member), ("c2", "d2", {})):
        config = {"public": schema("crm_public", {"member": table("member", columns)})}
        api.connect("crm", config, group=group, id=id)
    lake = schema("hr", {name: hashes(name) for name in ("worker", "exposed")})
    api.connect("hr", {"workday": lake}, "workday", "lake")
    api.databases |= {"d2": "vault", "lake": None}
    api.connect("erp", {"sales": schema("sales", {"Client": hashes("client")})})
    api.connect("sales", {"hubspot": schema("sales", {"client": table("client")})}, "hubspot")
    careful = hashes("lead", Phone=column("phone", enabled=False))
    api.connect("careful", {"s": schema("pool", {"Lead": careful})})
    api.connect("careless", {"s": schema("pool", {"Lead": table("lead")})}, paused=True)
    again = schema("again", {name: hashes(name) for name in ("kept", "emptied")})
    api.connect("again", {"hubspot": again}, "hubspot")


@pytest.fixture(scope="module")
def account(tmp_path_factory):
    """One project in which each schema has an oddity of its own, after `lineage run`."""
    variables = {"fivetran_lineage": {"fivetran_destination_databases": {"d2": "vault"}}}
    project = DbtProject(tmp_path_factory.mktemp("landings"), {"vars": variables}, ["vault"])
    project.write("models/schema.yml", {"sources": SOURCES, "exposures": [BOARD]})
    project.write("lineage.yml", {"policies": {"no_clear_pii": {"exposures": ["board"]}}})
    for name, sql in MODELS.items():
        project.write(f"models/{name}.sql", sql)
    for id, columns in TABLES.items():
        place, _, name = id.rpartition(".")
        definitions = ", ".join(f"{each} text" for each in columns.split())
        project.execute(
            f"create schema if not exists {place}",
            f'create table {place}."{name}" ({definitions}, _fivetran_synced timestamptz)',
        )
    project.execute(
        "create table hr.worker (id text, email text)",
        f"insert into pool.lead values ('1', '{ADDRESS}', '555 0100', now())",
        f"insert into again.kept values ('1', '{ADDRESS}', '2026-01-01')",
        f"insert into again.emptied values ('1', '{SHA_256}', '2026-01-01')",
        *_platform().statements(),
    )
    project.dbt("run")
    project.as_built = project.rows("lineage__fivetran_edges")
    api = FivetranApi()
    _configure(api)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"URL": api.url, "KEY": KEY, "SECRET": SECRET}.items():
            patch.setenv(f"FIVETRAN_API_{name}", value)
        project.printed = Shop.lineage(project, "run")
    api.stop()
    return project


def handling(project):
    return {row["column_id"]: row["pii_handling"] for row in project.rows("lineage__pii")}


def landings(project, to_id, *fields):
    rows = (row for row in project.rows("lineage__fivetran_edges") if row["to_id"] == to_id)
    return sorted(tuple(row[field] for field in fields) for row in rows)


def hops_into(project, to_id):
    rows = (row for row in project.rows("lineage__table_edges") if row["to_id"] == to_id)
    return sorted((row["from_id"], row["from_kind"], row["evidence"]) for row in rows)


def gaps(project):
    return {row["subject_id"] for row in project.rows("lineage__gaps")}


@pytest.mark.slow
def test_each_landing_of_one_source_column_has_its_own_handling(account):
    expected = {
        "warehouse.crm_public.member.email": "hashed",
        "warehouse.crm_public.member.phone": "blocked",
        "vault.crm_public.member.email": "clear",
        "vault.crm_public.member.phone": "clear",
        "warehouse.main.from_vault.contact": "clear",
        "warehouse.main.from_vault.ring": "clear",
    }
    tags = (row for row in account.rows("lineage__tags") if row["tag_name"] == "pii_handling")
    assert expected.items() <= handling(account).items()
    assert expected.items() <= {row["subject_id"]: row["tag_value"] for row in tags}.items()
    found = {row["subject_id"] for row in account.rows("lineage__findings")}
    assert "warehouse.main.from_vault.contact" in found
    assert "[Fivetran]" in Shop.lineage(account, "trace", "from_vault.contact").out
    at_home = Shop.lineage(account, "trace", "warehouse.crm_public.member.email")
    assert "[Fivetran, hashed]" in at_home.out


def test_another_destinations_table_is_not_a_namesake_that_fivetran_never_wrote(account):
    for rows in (account.as_built, account.rows("lineage__fivetran_edges")):
        lake = (row for row in rows if row["destination_id"] == "lake")
        assert {(row["destination_table"], row["link_status"]) for row in lake} == {
            ("worker", "other_destination"),
            ("exposed", "dbt_source"),
        }
    assert "warehouse.hr.worker" in gaps(account)
    assert handling(account)["warehouse.hr.worker.email"] == "clear"
    assert handling(account)["warehouse.hr.exposed.email"] == "hashed"


def test_a_schema_is_found_though_the_api_leaves_out_its_prefix(account):
    def sources(to_id):
        return landings(account, f"warehouse.{to_id}", "from_id", "pii_handling")

    assert sources("erp_sales.client.email") == [("postgres://erp/sales/Client/Email", "hashed")]
    for name in ("id", "email"):
        source = f"hubspot://sales/hubspot/client/{name}"
        assert sources(f"sales.client.{name}") == [(source, "clear")]
    assert handling(account)["warehouse.erp_sales.client.email"] == "hashed"
    assert handling(account)["warehouse.sales.client.email"] == "clear"


def test_white_space_around_an_identifier_is_no_part_of_it(account):
    assert hops_into(account, "warehouse.main.o") == [("warehouse.sf.order", "source", "dbt")]
    assert landings(account, "warehouse.sf.order.remark", "link_status") == [("dbt_source",)]
    assert not any(id.startswith("warehouse.sf.") for id in gaps(account))
    classes = {row["column_id"]: row["pii_class"] for row in account.rows("lineage__pii")}
    assert classes["warehouse.main.o.remark"] == "health"
    assert Shop.text(account, "warehouse.main.o.remark")["text"] == "What the buyer wrote."


def test_tables_that_sql_names_directly_have_hops(account):
    assert hops_into(account, "warehouse.main.buyers") == [
        ("warehouse.store_eu.customer", "landed_table", "sql"),
        ("warehouse.store_us.customer", "landed_table", "sql"),
    ]
    assert hops_into(account, "warehouse.main.unreferenced") == [
        ("warehouse.erp_sales.client", "source", "sql")
    ]


def test_a_project_that_reads_fivetran_through_no_source_gets_no_warning(shop):
    path = shop.root / "target" / "manifest.json"
    text = path.read_text().replace('"schema": "SHOP"', '"schema": "nowhere"')
    path.write_text(text)
    printed = shop.lineage("sync")
    assert "0 of 3 source tables matched" in printed.out
    assert "No dbt source matched" not in printed.err


def test_a_column_that_only_a_deleted_connection_wrote_is_not_active(account):
    for rows in (account.as_built, account.rows("lineage__fivetran_edges")):
        person = (row for row in rows if row["destination_table"] == "person")
        assert sorted(
            (r["destination_column"], r["connection_id"], r["state"]) for r in person
        ) == [
            ("email", "new", "synced"),
            ("fax", "old", "connection_deleted"),
            ("id", "new", "synced"),
        ]


def test_a_column_is_protected_only_if_each_connection_that_writes_it_protects_it(account):
    assert landings(account, "warehouse.pool.lead.email", "connection_name", "pii_handling") == [
        ("careful", "hashed"),
        ("careless", "clear"),
    ]
    for name in ("email", "phone"):
        assert handling(account)[f"warehouse.pool.lead.{name}"] == "clear"
    # The advice for a blocked column is to empty it, which would lose the other's values.
    assert "Blocked in Fivetran" not in account.printed.err


def test_a_deleted_connections_rows_count_until_they_are_gone(account):
    assert handling(account)["warehouse.again.kept.email"] == "clear"
    assert landings(account, "warehouse.again.kept.email", "holds_old_values") == [(True,)]
    assert handling(account)["warehouse.again.emptied.email"] == "hashed"


class TestRowsFromBeforeHashing:
    EMAIL = f"{CUSTOMERS}.email_address"
    COPY = f'{PEOPLE}."mail ""to"" .x"'

    @pytest.fixture
    def checkpoints(self):
        """A re-sync changes only rows, and must still be noticed."""

    @pytest.fixture
    def columns(self, api):
        customer = table("customers", {"EmailAddress": column("email_address")})
        api.connect("shop", {"public": schema("shop", {"Customer": customer})})
        return customer["columns"]

    def land(self, shop, value, synced, name="email_address", **flags):
        names = ", ".join([name, "_fivetran_synced", *flags])
        values = ", ".join(f"'{each}'" for each in (value, synced, *flags.values()))
        shop.execute(
            "delete from shop.customers", f"insert into shop.customers ({names}) values ({values})"
        )

    def synced(self, shop, id=EMAIL):
        shop.lineage("sync")
        return handling(shop)[id], *landings(shop, id, "holds_old_values")[0]

    def switch_on(self, shop, columns):
        self.land(shop, ADDRESS, "2026-01-01")
        assert self.synced(shop) == ("clear", None)
        columns["EmailAddress"]["hashed"] = True

    @pytest.mark.slow
    def test_they_keep_the_column_clear_until_a_re_sync(self, shop, columns):
        self.switch_on(shop, columns)
        warned = shop.lineage("sync").err
        assert f"still readable: {self.EMAIL}. Run a historical re-sync" in warned
        assert "Blocked" not in warned and not shop.rows("lineage__findings")
        before = shop.everything()
        assert self.synced(shop) == ("clear", True)
        assert shop.everything() == before and ADDRESS not in str(before)
        assert handling(shop)[self.COPY] == "clear"
        # The re-sync may have run before our sync saw the switch.
        self.land(shop, SHA_256, now() - timedelta(hours=1))
        assert self.synced(shop) == ("hashed", False)
        assert "re-sync" not in shop.lineage("sync").err

    @pytest.mark.slow
    def test_the_log_dates_the_switch_and_is_remembered(self, shop):
        tax_id = f"{CUSTOMERS}.tax_id"  # The log has it hashed at the start of 1 March.
        shop.execute(
            "alter table shop.customers add column _fivetran_deleted boolean",
            "alter table shop.customers add column _fivetran_active boolean",
        )
        for value, synced, deleted, active, expected in [
            (MD5, "2026-03-01 00:01", False, True, ("hashed", False)),
            (IBAN, "2026-03-02", True, True, ("clear", True)),
            (SHA_256, "2026-03-02", True, False, ("hashed", False)),
            (IBAN, "2026-03-02", False, False, ("clear", True)),
            ("078-05-1120", "2026-03-02", False, True, ("clear", True)),
            (IBAN, "2026-02-28 23:59", False, True, ("clear", True)),
        ]:
            flags = {"_fivetran_deleted": deleted, "_fivetran_active": active}
            self.land(shop, value, synced, "tax_id", **flags)
            assert self.synced(shop, tax_id) == expected, (value, synced, flags)
        shop.execute(
            "delete from main_lineage.int_fivetran_lineage__account where part = 'config_changes'",
            "update main_lineage.int_fivetran_lineage__platform_edges set pii_handling = 'unknown'",
        )
        assert self.synced(shop, tax_id) == ("clear", True)

    @pytest.mark.slow
    def test_a_switch_that_only_the_drift_remembers_counts(self, shop, columns):
        self.switch_on(shop, columns)
        shop.lineage("sync")
        shop.execute(  # As an earlier release left the store.
            f"update {STORE}.landings set hashed_since = null, row_id = 'old' || row_id",
            emptying("merged_inputs"),
        )
        assert self.synced(shop) == ("clear", True)

    def test_a_role_that_may_not_select_needs_an_earlier_answer(self, shop, columns, monkeypatch):
        query, is_denied = DuckDB.query, True

        def guarded(self, sql, *values):
            if is_denied and '"shop"."customers"' in sql:
                raise WarehouseError("permission denied")
            return query(self, sql, *values)

        monkeypatch.setattr(DuckDB, "query", guarded)
        self.switch_on(shop, columns)
        self.land(shop, SHA_256, now())
        assert "cannot check the older rows" in shop.lineage("sync").err
        assert self.synced(shop) == ("clear", None)
        is_denied = False
        assert self.synced(shop) == ("hashed", False)
        is_denied = True
        shop.execute("alter table shop.orders add column note text")
        assert self.synced(shop) == ("hashed", False)

    def test_a_column_is_hashed_from_the_start_and_until_the_api_drops_it(self, shop, columns):
        columns["EmailAddress"]["hashed"] = True
        assert self.synced(shop) == ("hashed", None)
        columns.clear()
        assert self.synced(shop) == ("clear", None)
