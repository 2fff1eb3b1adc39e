"""The public models, from one build over an account full of oddities."""

import json
from datetime import date, datetime
from decimal import Decimal
from operator import attrgetter

import pytest
from fivetran_lineage.fivetran import stored
from fivetran_lineage.fivetran.update import Surroundings
from fivetran_lineage.graph.ids import column_ids, outside_id, table_id
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.workspace.workspace import Workspace

from tests.package.accounts import NOT_JSON, ODD_NAMES, SCRATCH, odd_account
from tests.package.builds import ALL_TESTS, OURS, PUBLIC_MODELS
from tests.support.dbt_project import DbtProject
from tests.support.platform import at

SOURCES = [
    {"name": "sales", "schema": "CRM", "tables": [{"name": "accounts", "identifier": "ACCOUNT"}]},
    {
        "name": "shop",
        "tables": [{"name": "customers"}, {"name": "orders", "identifier": '"orders"'}],
    },
    {"name": "shop_again", "schema": "shop", "tables": [{"name": "customers"}]},
    {
        "name": "ads",
        "tables": [{"name": name} for name in ("everywhere", "twice", "regional", "lake_declared")],
    },
    {
        "name": "ads_eu",
        "database": "raw_eu",
        "schema": "ads",
        "tables": [{"name": name} for name in ("twice", "twice_away", "dev_declared")],
    },
    {
        "name": "ads_asia",
        "database": "raw_asia",
        "schema": "ads",
        "tables": [{"name": "twice_away"}, {"name": "regional"}],
    },
    {
        "name": "odd",
        "tables": [
            {"name": f"odd_{number}", "identifier": name}
            for number, name in enumerate(ODD_NAMES)
            if "{" not in name
        ],
    },
]
FILES = {
    "seeds/rates.csv": "id\n1\n",
    "models/inline.sql": "{{ config(materialized='ephemeral') }} "
    "select * from {{ source('sales', 'accounts') }}",
    "models/people.sql": "{{ config(alias='Dim.People', schema='marts') }} "
    "select * from {{ ref('inline') }}, {{ ref('rates') }}, {{ source('shop', 'customers') }}, "
    "{{ source('shop_again', 'customers') }}",
    "models/revenue_v1.sql": "select * from {{ source('shop', 'orders') }}",
    "models/revenue_v2.sql": "select * from {{ ref('history') }}",
    "models/audit.sql": "select * from {{ ref('lineage__table_edges') }}",
    "models/days.sql": "select current_date as day",
    "snapshots/history.sql": "{% snapshot history %}{{ config(target_schema='snapshots', "
    "unique_key='id', strategy='check', check_cols='all') }} "
    "select * from {{ ref('people') }} {% endsnapshot %}",
}
PROPERTIES = {
    "sources": SOURCES,
    "models": [
        {"name": "revenue", "versions": [{"v": 1}, {"v": 2}]},
        {
            "name": "days",
            "time_spine": {"standard_granularity_column": "day"},
            "columns": [{"name": "day", "granularity": "day"}],
        },
    ],
    "semantic_models": [
        {
            "name": "orders",
            "model": "ref('revenue', v=1)",
            "defaults": {"agg_time_dimension": "sold"},
            "entities": [{"name": "sale", "type": "primary"}],
            "dimensions": [
                {"name": "sold", "type": "time", "type_params": {"time_granularity": "day"}}
            ],
            "measures": [{"name": "amount", "agg": "sum"}],
        }
    ],
    "metrics": [
        {"name": "sales", "label": "Sales", "type": "simple", "type_params": {"measure": "amount"}}
    ],
    "exposures": [
        {
            "name": "Board",
            "type": "dashboard",
            "owner": {"name": "Ada"},
            "depends_on": ["ref('revenue')", "metric('sales')"],
        }
    ],
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    destinations = {"eu": "{{ 'raw_' ~ 'eu' }}", "lake": None}
    config = {"vars": {"fivetran_lineage": {"fivetran_destination_databases": destinations}}}
    project = DbtProject(tmp_path_factory.mktemp("models"), config | ALL_TESTS)
    project.execute(*odd_account().statements())
    for path, content in (FILES | {"models/properties.yml": PROPERTIES}).items():
        project.write(path, content)
    project.write("output.txt", project.dbt("build", *OURS))
    return project


@pytest.fixture(scope="module")
def output(project):
    return (project.root / "output.txt").read_text()


def pick(rows, columns, **where):
    """The named columns of the rows that match, in a fixed order."""
    matching = (row for row in rows if where.items() <= row.items())
    return sorted((tuple(row[name] for name in columns.split()) for row in matching), key=repr)


def utc(seconds) -> datetime:
    return at(seconds).replace(tzinfo=None)


class TestFivetranEdges:
    @pytest.fixture(scope="class")
    @classmethod
    def edges(cls, project):
        return project.rows("lineage__fivetran_edges")

    def test_edges_follow_lineage_rows_and_ignore_names_and_duplicates(self, edges):
        assert pick(edges, "to_id from_id is_primary_key", connection_id="crm_id") == [
            ("warehouse.crm.account._fivetran_deleted", None, None),
            ("warehouse.crm.account.fax", "salesforce://crm/Account/phone", False),
            ("warehouse.crm.account.id", "salesforce://crm/Account/Id", True),
            ("warehouse.crm.account.phone", "salesforce://crm/Account/fax", False),
        ]
        assert set(pick(edges, "evidence confidence")) == {("platform", 1.0)}

    def test_a_column_with_no_source_is_marked_and_costs_no_other_edge(self, edges):
        columns = "destination_column has_source source_table source_column"
        assert pick(edges, columns, connection_id="mongo_id") == [
            ("_id", True, "events", "_id"),
            ("data", False, "events", None),
        ]

    def test_oddities_warn_without_failing_the_build(self, output):
        assert "WARN 1 fivetran_lineage_unresolved_pairs" in output
        assert "WARN 2 fivetran_lineage_ambiguous_tables" in output
        assert "WARN=2 ERROR=0" in output

    def test_two_tables_can_feed_one(self, edges):
        assert pick(
            edges, "destination_column from_id source_table", destination_table="stock"
        ) == [
            ("id", "postgres://shop/east/stock/id", "stock"),
            ("id", "postgres://shop/west/stock/id", "stock"),
            ("shard", None, None),
        ]

    def test_a_column_listed_twice_is_not_also_sourceless(self, edges):
        assert pick(edges, "from_id", destination_table="carts") == [
            ("postgres://shop/public/carts/id",)
        ]

    def test_a_connection_missing_from_its_table_keeps_its_edges(self, edges):
        assert pick(edges, "from_id", connection_id="unlisted_id") == [
            ("fivetran://unlisted_id/s/t/id",)
        ]

    def test_a_deleted_connection_keeps_only_columns_that_no_live_one_feeds(self, edges):
        columns = "to_id connection_id is_connection_deleted is_active"
        assert pick(edges, columns, destination_schema="billing") == [
            ("warehouse.billing.charge.id", "new_id", False, True),
            ("warehouse.billing.charge.legacy", "old_id", True, False),
            ("warehouse.billing.coupon.id", "old_id", True, False),
        ]

    @pytest.mark.parametrize("name", ODD_NAMES)
    def test_ids_equal_the_sidecars(self, edges, name):
        assert pick(edges, "from_id to_id link_status", source_column=name) == [
            (
                outside_id("postgres", "Odd/50%", name, name, name),
                *column_ids(table_id("warehouse", "odd", name), [name]),
                "no_dbt_source" if "{" in name else "dbt_source",
            )
        ]

    def test_names_that_differ_only_by_case_keep_it(self, edges):
        landed = dict(pick(edges, "destination_column to_id", destination_table="customers"))
        assert list(landed.values()) == column_ids("warehouse.shop.customers", list(landed))
        assert landed["Email"] == 'warehouse.shop.customers."Email"'

    @pytest.mark.parametrize(
        ("table", "destination", "database", "status"),
        [
            # prod hosts the Platform connection, so the Platform schema's database is prod's.
            ("everywhere", "prod", "warehouse", "dbt_source"),
            ("everywhere", "dev", None, "other_destination"),
            ("dev_only", "dev", None, "other_destination"),
            ("dev_declared", "dev", "raw_eu", "dbt_source"),
            ("twice", "prod", "warehouse", "dbt_source"),
            ("twice_away", "prod", None, "ambiguous"),
            ("regional", "prod", "warehouse", "dbt_source"),
            ("regional", "dev", None, "ambiguous"),
            # The var places eu and lake.
            ("twice", "eu", "raw_eu", "dbt_source"),
            ("eu_only", "eu", "raw_eu", "no_dbt_source"),
            ("lake_declared", "lake", None, "other_destination"),
        ],
    )
    def test_each_destination_gets_its_own_database(
        self, edges, table, destination, database, status
    ):
        columns = "destination_database link_status to_id"
        assert pick(edges, columns, destination_table=table, destination_id=destination) == [
            (database, status, database and f"{database}.ads.{table}.id")
        ]

    def test_a_sync_places_each_table_where_the_models_do(self, project):
        """It does so again, since the models know only one project's sources."""
        with Workspace(find_project(project.root), read_only=True) as workspace:
            store, nodes = workspace.store, workspace.manifest.users_nodes("source")
            sources, destinations = {node.id for node in nodes}, stored.read_destinations(store)
            around = Surroundings(workspace.catalog, (), sources, destinations, "warehouse")
            fields = "connection_id destination_schema destination_table destination_column"
            fields = [*fields.split(), "destination_database", "link_status"]
            by_sql = store.select("int_fivetran_lineage__platform_edges", fields)
            recorded = stored.read_recorded(store, {row[0] or "" for row in by_sql})
        assert set(map(attrgetter(*fields), around.platform.place(recorded))) == set(by_sql)

    def test_the_latest_config_event_sets_pii_handling(self, edges):
        assert dict(pick(edges, "source_column pii_handling", destination_table="customers")) == {
            "id": "unknown",
            "tax_id": "hashed",
            "notes": "blocked",
            "phone": "clear",
            "card": "hashed",  # blocked for a while, and never unhashed
            "born": "unknown",  # enabling a column says nothing on hashing
            "email": "hashed",
            "Email": "unknown",
        }
        assert pick(edges, "to_id", connection_id="crm_id", pii_handling="hashed") == [
            ("warehouse.crm.account.phone",)
        ]

    def test_a_disabled_parent_disables_its_columns(self, edges):
        assert pick(edges, "to_id", connection_id="shop_id", is_active=False) == [
            ("warehouse.shop.carts.id",),
            ("warehouse.shop.customers.notes",),
            ("warehouse.shop_archive.orders.id",),
        ]

    def test_system_columns_give_the_sync_mode(self, edges):
        modes = set(pick(edges, "destination_schema destination_table sync_mode"))
        assert {mode for mode in modes if mode[2] != "unknown"} == {
            ("crm", "account", "soft_delete"),
            ("shop", "orders", "history"),
        }


class TestTableEdges:
    @pytest.fixture(scope="class")
    @classmethod
    def edges(cls, project):
        return project.rows("lineage__table_edges")

    def test_dbts_graph_is_complete_and_leaves_out_the_package(self, edges):
        people = 'warehouse.main_marts."dim.people"'
        assert pick(edges, "from_id to_id from_kind to_kind", evidence="dbt") == [
            ("warehouse.crm.account", "warehouse.main.inline", "source", "model"),
            ("warehouse.main.inline", people, "model", "model"),
            ("warehouse.main.rates", people, "seed", "model"),
            ("warehouse.main.revenue_v1", "exposure://shop/Board", "model", "exposure"),
            ("warehouse.main.revenue_v2", "exposure://shop/Board", "model", "exposure"),
            (people, "warehouse.snapshots.history", "model", "snapshot"),
            ("warehouse.shop.customers", people, "source", "model"),
            ("warehouse.shop.orders", "warehouse.main.revenue_v1", "source", "model"),
            ("warehouse.snapshots.history", "warehouse.main.revenue_v2", "snapshot", "model"),
        ]

    def test_fivetrans_hops_end_at_the_ids_of_dbts_sources(self, edges):
        assert pick(edges, "from_id to_id to_kind", connection_id="shop_id") == [
            ("postgres://shop/archive/orders", "warehouse.shop_archive.orders", "landed_table"),
            ("postgres://shop/east/stock", "warehouse.shop.stock", "landed_table"),
            ("postgres://shop/public/carts", "warehouse.shop.carts", "landed_table"),
            ("postgres://shop/public/customers", "warehouse.shop.customers", "source"),
            ("postgres://shop/public/orders", "warehouse.shop.orders", "source"),
            ("postgres://shop/west/stock", "warehouse.shop.stock", "landed_table"),
        ]

    def test_a_table_in_no_known_database_has_no_hop(self, edges):
        assert pick(edges, "to_id", connection_id="ads_dev_id") == [("raw_eu.ads.dev_declared",)]


class TestSchemaChanges:
    @pytest.fixture(scope="class")
    @classmethod
    def changes(cls, project):
        return project.rows("lineage__schema_changes")

    def test_log_events_are_told_apart_by_content(self, changes):
        columns = "change_type destination_schema destination_table destination_column data_type"
        assert pick(changes, columns, connection_id="mongo_id") == [
            ("column_added", "mongo", "events", "a", "STRING"),
            ("column_added", "mongo", "events", "b", "STRING"),
            ("column_added", "mongo", "events", "c", "LONG"),
            ("scratch_column", "mongo", "events", SCRATCH, None),
            ("table_altered", None, None, None, None),
            ("table_dropped", "mongo", "old", None, None),
        ]

    def test_a_schema_that_could_be_either_is_not_guessed(self, changes):
        assert pick(changes, "destination_schema subject_id", destination_column="gift") == [
            (None, None)
        ]

    def test_the_log_and_the_change_tables_report_one_change(self, changes):
        columns = "change_type subject_id source_column data_type reported_by detected_at"
        account = "warehouse.crm.account"
        assert pick(changes, columns, connection_name="crm") == [
            ("column_added", f"{account}.fax", "phone", "TEXT", "both", utc(190)),
            ("column_hashed", f"{account}.phone", "fax", None, "log", utc(80)),
            ("column_retyped", f"{account}.id", None, "BIGINT", "change_event", utc(310)),
            ("schema_added", None, None, None, "log", utc(0)),
            ("source_column_retyped", f"{account}.id", "Id", "LONG", "change_event", utc(300)),
            ("table_added", account, None, None, "log", utc(1)),
        ]

    def test_a_blocked_column_shows_even_if_it_never_landed(self, changes):
        assert pick(changes, "source_column destination_column", change_type="column_blocked") == [
            ("born", "born"),
            ("card", "card"),
            ("notes", "notes"),
            ("password", None),
        ]

    def test_the_raw_message_stays_private(self, changes):
        assert "@example.com" not in repr(changes)

    def test_the_audit_trail_says_who_changed_a_connection(self, changes):
        columns = "detected_at change_type detail changed_by changed_by_id changed_via"
        ada = ("Ada Byron", "ada_id", "ui")
        assert pick(changes, columns, connection_id="new_id", reported_by="audit_trail") == [
            (utc(1), "connection_created", None, *ada),
            (utc(2), "connection_edited", "auth, config, sync_frequency", *ada),
            (utc(3), "connection_edited", None, *ada),
            (utc(4), "connection_paused", "paused", "bo_id", "bo_id", "api"),
            (utc(5), "connection_resumed", "paused", None, None, "system"),
            (utc(6), "connection_access_changed", None, *ada),
            (utc(7), "connection_deleted", None, "gone_id", "gone_id", "ui"),
        ]

    def test_a_switch_has_an_author_only_on_evidence(self, changes):
        columns = "source_table changed_by changed_via"
        assert pick(changes, columns, connection_id="desk_id", change_type="table_disabled") == [
            ("by_fivetran", None, "system"),
            ("by_id", "bo_id", None),
            ("no_edit", None, None),
            ("one_edit", "bo_id", "api"),
            ("stranger", None, None),
            ("two_edits", None, "api"),
        ]
        assert set(pick(changes, "changed_by changed_via", change_type="column_hashed")) == {
            ("Ada Byron", "ui"),
            (None, "api"),
        }

    def test_no_audited_value_reaches_a_relation_of_ours(self, project, changes):
        for name in ("account", "activity", "log"):
            assert "hunter2" not in repr(project.rows(f"int_fivetran_lineage__{name}"))
        assert "hunter2" not in repr(changes)


class TestSyncRuns:
    @pytest.fixture(scope="class")
    @classmethod
    def syncs(cls, project):
        return project.rows("lineage__sync_runs")

    def test_counts_pass_32_bits_and_only_exact_repeats_are_dropped(self, syncs):
        columns = "rows_written rows_updated rows_deleted rows_modified"
        assert pick(syncs, columns, sync_id="big") == [
            (11_624_686_068, 3 + 3, 2, 11_624_686_068 + 6 + 2 + 100)
        ]

    def test_overlapping_syncs_keep_their_own_times_in_utc(self, syncs):
        columns = "sync_id status started_at ended_at duration_seconds"
        started = [sync for sync in syncs if sync["started_at"]]
        assert pick(started, columns, connection_name="shop") == [
            ("big", "SUCCESSFUL", utc(1000), utc(1090), 90),
            ("overlapping", "FAILURE_WITH_TASK", utc(1050), utc(1055), 5),
            ("running", "INCOMPLETE", utc(2000), None, None),
        ]
        assert pick(syncs, "reason", sync_id="overlapping") == [('can\'t "log in"\n\\ 🔑',)]

    def test_a_message_that_is_no_json_object_gives_nulls(self, syncs):
        assert pick(syncs, "status reason", started_at=None) == [("UNKNOWN", None)] * len(NOT_JSON)


class TestCost:
    JANUARY = date(2026, 1, 1)

    @pytest.fixture(scope="class")
    @classmethod
    def costs(cls, project):
        return project.rows("lineage__cost")

    def test_rows_count_once_under_any_name_column_and_with_any_connection(self, costs):
        columns = "connection_name connection_id table_id paid_mar free_mar total_mar"
        assert pick(costs, columns, month=self.JANUARY) == [
            ("ads_dev", "ads_dev_id", None, 8, 0, 8),
            ("billing", "new_id", "warehouse.billing.charge", 100, 0, 100),
            ("crm", "crm_id", "warehouse.crm.account", 100, 5_000_000_000, 5_000_000_100),
            ("hvr", None, None, 100, 0, 100),
        ]

    def test_thirds_add_up_to_the_latest_bill_exactly(self, costs):
        thirds = pick(costs, "estimated_spend", month=self.JANUARY, destination_id="prod")
        assert [round(spend, 2) for (spend,) in thirds] == [Decimal("33.33")] * 3
        assert sum(spend for (spend,) in thirds) == 100

    def test_a_bill_with_no_paid_rows_keeps_a_row_of_its_own(self, costs):
        columns = "table_name total_mar estimated_spend"
        assert pick(costs, columns, month=date(2026, 2, 1)) == [("ACCOUNT", 9, 0), (None, 0, 5)]
        assert pick(costs, columns, month=date(2026, 3, 1)) == [(None, 0, 0.25)]

    def test_a_credit_contract_has_no_dollars(self, costs):
        assert pick(costs, "estimated_spend estimated_credits", destination_id="dev") == [(None, 3)]

    def test_the_data_test_of_totals_passes(self, output):
        assert "PASS fivetran_lineage_cost_totals" in output


def test_every_public_column_is_documented(project):
    manifest = json.loads((project.root / "target" / "manifest.json").read_text())
    for model in PUBLIC_MODELS:
        columns = manifest["nodes"][f"model.fivetran_lineage.{model}"]["columns"]
        described = [name for name, column in columns.items() if column["description"]]
        assert sorted(described) == sorted(project.rows(model)[0])


def test_unit_tests_stay_out_of_a_users_build(output):
    assert "unit_test" not in output
