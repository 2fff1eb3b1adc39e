"""Which evidence wins, and where a table is placed, on accounts written out by hand."""

from fivetran_lineage.fivetran.merge import merge
from fivetran_lineage.fivetran.places import Places
from fivetran_lineage.fivetran.records import (
    Account,
    ColumnConfig,
    Connection,
    Destination,
    Landing,
    LoggedSetting,
    Platform,
    TableConfig,
)
from fivetran_lineage.graph.relations import Relation, RelationColumn, catalog_of

HOME = Destination("prod", "raw", "home")


def landed(name, columns="id", kind="table", system="_fivetran_synced"):
    every = tuple(RelationColumn(column, "TEXT") for column in f"{columns} {system}".split())
    return Relation(*name.split("."), kind, None, every)


def connection(name, service="postgres", destination="prod", state=None):
    return Connection(f"{name}@{destination}", name, service, destination, state)


def merged(relations, connections=(), destinations=(HOME,), rows=(), settings=(), account=None):
    platform = Platform(list(rows), list(connections), list(settings))
    catalog, account = catalog_of(relations), account or Account()
    places = Places([*destinations, *account.destinations], catalog, set(catalog))
    landings = merge(platform, account, places, catalog, [], {}).landings
    return [each for each in landings if not each.is_superseded]


def edges(landings):
    return {each.to_id: each.from_id for each in landings if each.to_id}


def test_names_alone_place_each_kind_of_connection():
    landings = merged(
        [
            landed("raw.CRM.CONTACT", "FIRST_NAME", system="_FIVETRAN_SYNCED _FIVETRAN_START"),
            landed("raw.shop_public.orders"),
            landed("raw.shop_eu_public.orders"),
            landed("raw.sheets.budget"),
            # Fivetran wrote none of these, whatever their names.
            landed("raw.crm_marts.contacts"),
            landed("raw.crm.notes", system=""),
            landed("raw.crm.recent", kind="view"),
            landed("raw.sheets.other"),
        ],
        [
            connection("crm", "salesforce"),
            connection("shop"),
            connection("shop_eu", "mysql_rds"),
            connection("sheets.budget", "google_sheets"),
        ],
    )
    assert edges(landings) == {
        "raw.crm.contact.first_name": "salesforce://crm/contact/first_name",
        "raw.shop_public.orders.id": "postgres://shop/public/orders/id",
        "raw.shop_eu_public.orders.id": "mysql_rds://shop_eu/public/orders/id",
        "raw.sheets.budget.id": "google_sheets://sheets.budget/budget/id",
    }
    assert {(x.evidence, x.confidence, x.pii_handling) for x in landings} == {
        ("inferred", 0.5, "unknown")
    }
    assert [x.destination_table for x in landings if x.sync_mode == "history"] == ["contact"]


def test_the_log_tells_of_hashing_through_the_naming_rules():
    crm = connection("crm", "salesforce")
    settings = [
        LoggedSetting(crm[0], "Contact", "TaxId__c", "hashed", True),
        LoggedSetting(crm[0], "Contact", "Phone", "hashed", True),
        LoggedSetting(crm[0], "Contact", "Phone", "hashed", False),
        LoggedSetting(crm[0], "Contact", "BirthDate", "disabled", True),
    ]
    table = landed("raw.crm.contact", "tax_id_c phone birth_date id")
    landings = merged([table], [crm], settings=settings)
    assert [each.pii_handling for each in landings] == ["hashed", "clear", "blocked", "unknown"]


def test_a_name_in_two_destinations_goes_to_the_home_or_to_neither():
    twins = [connection("crm", "salesforce"), connection("crm", "salesforce", "test")]
    table = landed("raw.crm.contact")
    at_home = merged([table], twins, [HOME, Destination("test", None, "other")])
    assert [(x.destination_id, x.to_id) for x in at_home] == [("prod", "raw.crm.contact.id")]
    undecided = merged([table], twins, [])
    assert edges(undecided) == {}
    assert {each.link_status for each in undecided} == {"ambiguous"}


def test_a_live_connection_wins_over_a_deleted_one_of_the_same_name():
    old = connection("crm", "hubspot", state="deleted")._replace(connection_id="old")
    landings = merged([landed("raw.crm.contact")], [old, connection("crm", "salesforce")])
    assert [each.source_system for each in landings] == ["salesforce"]


def recorded(column, source, destination="prod", database="raw"):
    place = (destination, database, "shop", "people", "dbt_source" if database else "ambiguous")
    table = Landing(f"shop@{destination}", "shop", "postgres", *place, "platform")
    names = {"source_schema": "public", "source_table": "People", "source_column": source}
    return table._replace(destination_column=column, **names)


def account(*columns, lists_all=False):
    key = ("shop@prod", "public", "People")
    return Account(
        [],
        [connection("shop", state="connected")],
        [TableConfig(*key, "shop", "people", "synced", "history", lists_all)],
        [ColumnConfig(*key, *column, None) for column in columns],
    )


def test_the_best_evidence_wins_column_by_column():
    landings = merged(
        [landed("raw.shop.people", "a b c data")],
        rows=[recorded("a", "FromPlatform"), recorded("data", None)],
        account=account(
            ("FromPlatform", "a", "synced", True),
            ("Rival", "a", "synced", False),
            ("FromApi", "b", "synced", False),
            ("NeverLanded", "ssn", "blocked", False),
        ),
    )
    assert {
        x.destination_column: (x.source_column, x.evidence, x.confidence, x.pii_handling)
        for x in landings
    } == {
        "a": ("FromPlatform", "platform", 1, "hashed"),
        "b": ("FromApi", "api", 1, "clear"),
        "c": ("c", "inferred", 0.8, "clear"),
        "data": (None, "platform", 1, "unknown"),
        "ssn": ("NeverLanded", "api", 1, "blocked"),
    }
    assert {each.sync_mode for each in landings} == {"history"}


def test_a_full_list_of_columns_leaves_nothing_to_guess():
    landings = merged(
        [landed("raw.shop.people", "a gone extra")],
        rows=[recorded("a", "A"), recorded("gone", "Gone")],
        account=account(("A", "a", "synced", False), lists_all=True),
    )
    found = {each.destination_column: (each.source_column, each.state) for each in landings}
    assert found == {"a": ("A", "synced"), "gone": ("Gone", "dropped"), "extra": (None, "synced")}


def test_the_api_settles_databases_unless_the_var_does_or_it_names_none_that_is_here():
    tables = [landed("raw.shop.people", "a"), landed("raw_eu.shop.people", "a")]
    rows = [recorded("a", "A", name, None) for name in ("prod", "eu", "bigquery")]

    def placed(by_api, by_var=()):
        api = Account([Destination(id, name, "api") for id, name in by_api.items()])
        landings = merged(tables, destinations=by_var, rows=rows, account=api)
        return {each.destination_id: each.to_id or each.link_status for each in landings}

    named = {"prod": "RAW", "eu": "raw_eu", "bigquery": "a-project"}
    assert placed(named) == {
        "prod": "raw.shop.people.a",
        "eu": "raw_eu.shop.people.a",
        "bigquery": "other_destination",
    }
    assert placed(named, [Destination("eu", None, "var")])["eu"] == "other_destination"
    assert set(placed({"prod": "x", "eu": "y"}).values()) == {"ambiguous"}
