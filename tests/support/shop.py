"""A small built project for tests of the sidecar, and quick ways to change it without dbt."""

import json
import shutil

import yaml
from fivetran_lineage.store.runs import PLAIN_TABLES, committed_rows

from tests.support.cli import lineage
from tests.support.dbt_project import REPOSITORY, DbtProject
from tests.support.platform import Platform

STORE = "main_lineage_store"
STAGING, PEOPLE, TOTALS = (f"warehouse.main.{n}" for n in ("stg_customers", "people", "totals"))
CUSTOMERS = "warehouse.shop.customers"
EMAIL = "postgres://shop/public/Customer/EmailAddress"


def _checked(**checks):
    """Columns of which the rules have something to say, and so make a draft."""
    return [
        {"name": name, "constraints": [{"type": "check", "expression": f"{name} {check}"}]}
        for name, check in checks.items()
    ]


_EMAIL_ADDRESS = {
    "name": "email_address",
    "constraints": [{"type": "foreign_key", "expression": "logins (address)"}],
}
_SOURCES = {
    "sources": [
        {
            "name": "app",
            "schema": "SHOP",
            "tables": [
                {
                    "name": "clients",
                    "identifier": "Customers",
                    "columns": [*_checked(id="> 0"), _EMAIL_ADDRESS],
                },
                {"name": "orders", "columns": _checked(customer_id="> 0", amount="<> 0")},
            ],
        },
        {"name": "manual", "tables": [{"name": "targets", "columns": _checked(goal="> 0")}]},
    ],
    "models": [
        {"name": "totals", "columns": [{"name": "total", "description": "Spent, in euros."}]},
        # A column that the model lacks must not get a comment.
        {"name": "people", "columns": [{"name": "ghost", "description": "Long gone."}]},
    ],
    "exposures": [
        {
            "name": "mailer",
            "type": "application",
            "owner": {"name": "Marketing"},
            "depends_on": ["ref('people')"],
        }
    ],
}
_MODELS = {
    "stg_customers": "select id, email_address as email, tax_id "
    "from {{ source('app', 'clients') }}",
    "people": """{{ config(materialized='table') }}
        select id as "order", email as "Mail ""To"" .x", md5(email) as key, tax_id
        from {{ ref('stg_customers') }}""",
    "totals": "select customer_id, sum(amount) * {{ var('rate', 1) }} as total "
    "from {{ source('app', 'orders') }} group by 1",
}


_DECLARED = yaml.safe_load((REPOSITORY / "models/store/store.yml").read_text("utf-8"))
TABLES = {table["name"]: table for table in _DECLARED["sources"][0]["tables"]}


def relation_of(name, schema=STORE):
    """The relation that has a store table's rows, and the condition that picks them."""
    shared = TABLES.get(name, {}).get("identifier")
    return f"{schema}.{shared or name}", f"record_type = '{name}'" if shared else "true"


def stored(name, schema=STORE, dead=False):
    """What follows FROM for the rows of a store table that count. `dead` adds the others."""
    relation, own = relation_of(name, schema)
    counts = "true" if dead or name in PLAIN_TABLES else committed_rows(f"{schema}.leases")
    columns = ", ".join(column["name"] for column in TABLES[name]["columns"])
    return f"(select {columns} from {relation} where {own} and {counts}) as {name}"


def emptying(name):
    return "delete from {} where {}".format(*relation_of(name))


def updating(name, changes):
    relation, own = relation_of(name)
    return f"update {relation} set {changes} where {own}"


class Shop(DbtProject):
    def __init__(self, root, config=None):
        super().__init__(root, config)
        self.use_plain_profile()
        self.write("models/schema.yml", _SOURCES)
        for name, sql in _MODELS.items():
            self.write(f"models/{name}.sql", sql)
        self.execute(
            "create schema shop; create schema manual",
            "create table shop.customers "
            "(id int, email_address text, tax_id text, data text, _fivetran_synced timestamp)",
            "create table shop.orders (customer_id int, amount int)",
            "create table manual.targets (goal int)",
            *_platform().statements(),
        )

    def use_plain_profile(self):
        output = {"type": "duckdb", "path": "warehouse.duckdb", "threads": 1}
        self.write("profiles.yml", {"shop": {"target": "dev", "outputs": {"dev": output}}})

    def copy_to(self, root):
        return Shop.at(shutil.copytree(self.root, root, symlinks=True))

    @classmethod
    def at(cls, root):
        """The shop that a folder holds already."""
        shop = object.__new__(cls)
        shop.root, shop.warehouse, shop.attached = root, root / "warehouse.duckdb", {}
        return shop

    def lineage(self, *arguments, code=0):
        return lineage(*arguments, "--project-dir", self.root, code=code)

    def values(self, sql):
        return [tuple(row.values()) for row in self.query(sql)]

    def edges(self):
        return set(
            self.values("select from_id, to_id, role from main_lineage.lineage__column_edges")
        )

    def text(self, subject_id, kind="column"):
        rows = self.rows("lineage__descriptions")
        (row,) = (row for row in rows if (row["subject_id"], row["kind"]) == (subject_id, kind))
        return row

    def describe(self, subject_id, text):
        """As a steward does, for a table or a column that may have no draft."""
        self.lineage("review", "edit", subject_id, "--text", text)

    def comments(self):
        """Every comment on a table, view or column, by its name."""
        return dict(
            self.values("""
                select table_name || '.' || column_name, comment from duckdb_columns()
                where comment is not null and not internal
                union all select table_name, comment from duckdb_tables() where comment is not null
                union all select view_name, comment from duckdb_views()
                where comment is not null and not internal""")
        )

    def everything(self, dead=False):
        """The store's rows without their runs, and all comments. `dead` adds what no view shows."""
        with self.connect() as connection:
            rows = {
                name: connection.execute(f"from {stored(name, dead=dead)} order by all").fetchall()
                for name in sorted(TABLES.keys() - {"leases"})
            }
        return rows, self.comments()

    def edit_compiled_sql(self, model, old, new):
        """What `dbt compile` would leave after that edit to the model."""

        def edit(node):
            assert old in node["compiled_code"]
            node["compiled_code"] = node["compiled_code"].replace(old, new)

        self.edit_manifest(model, edit)

    def edit_manifest(self, model, edit):
        path = self.root / "target" / "manifest.json"
        manifest = json.loads(path.read_text())
        edit(manifest["nodes"][f"model.shop.{model}"])
        path.write_text(json.dumps(manifest))


def _platform():
    platform = Platform()
    shop = platform.connection("shop")
    columns = {"id": "Id", "email_address": "EmailAddress", "tax_id": "TaxId", "data": None}
    platform.table(shop, ("public", "Customer"), ("shop", "customers"), columns)
    platform.table(shop, ("public", "orders"), ("shop", "orders"), ["customer_id", "amount"])
    hashed = [{"schema": "public", "table": "Customer", "columns": ["TaxId"]}]
    platform.log(shop, "change_schema_config", 0, {"properties": {"HASHED_COLUMNS": hashed}})
    return platform
