"""One Fivetran account with every oddity that the package must survive."""

import json

from tests.support.platform import Platform, at

ODD_NAMES = [
    "it's",
    'say "hi"',
    "a.b",
    "100%/2%2F",
    "back\\slash\\",
    "two\nlines",
    "$$ ; -- /* ?",
    "{{ 1 + 1 }} {% raw %}",
    "ÉTÉ İL ΟΔΟΣ",
]
SCRATCH = "x-deprecated-0b9f6c1e-7a52-4c8e-9d35-6f1a2b3c4d5e"
NOT_JSON = ["Transformation ran", "{", '{"status" "A"}', '"{broken"', "[1, 2]", "42", '"', " "]


def odd_account() -> Platform:
    platform = Platform()
    platform.connection("fivetran_metadata", "fivetran_log")
    for add in (_crm, _shop, _odd_names, _deleted, _other_destinations, _config, _changes, _syncs):
        add(platform)
    _usage(platform)
    _audit_trail(platform)
    return platform


def _crm(platform: Platform) -> None:
    crm = platform.connection("crm", "salesforce", deleted=None)
    # The names are crossed, so a match by name would get both wrong.
    columns = {"id": "Id", "phone": "fax", "fax": "phone", "_fivetran_deleted": None}
    platform.table(crm, (None, "Account"), ("crm", "account"), columns)
    stale = {"connection_name": "crm_before", "_fivetran_synced": at(-100)}
    platform.add("connection", **platform.rows["connection"][-1] | stale)
    platform.add("column_lineage", **platform.rows["column_lineage"][-1] | {"created_at": at(5)})
    platform.add("source_column", **platform.rows["source_column"][-1])

    mongo = platform.connection("mongo", "mongo")
    platform.table(mongo, ("app", "events"), ("mongo", "events"), {"_id": "_id", "data": None})
    platform.add(
        "column_lineage",
        source_column_id=9999,
        destination_column_id=platform.id("destination", mongo, "mongo", "events", "data"),
    )
    platform.table("unlisted_id", ("s", "t"), ("unlisted", "t"))


def _shop(platform: Platform) -> None:
    shop = platform.connection("shop")
    customers = ["id", "tax_id", "notes", "phone", "card", "Email", "email", "born"]
    platform.table(shop, ("public", "customers"), ("shop", "customers"), customers)
    history = {"id": "id", "_fivetran_deleted": None, "_FIVETRAN_START": None}
    platform.table(shop, ("public", "orders"), ("shop", "orders"), history)
    platform.table(shop, ("public", "carts"), ("shop", "carts"))
    platform.table(shop, ("archive", "orders"), ("shop_archive", "orders"))
    for shard in ("east", "west"):
        platform.table(shop, (shard, "stock"), ("shop", "stock"), {"id": "id", "shard": None})
    platform.rows["table_lineage"].pop()

    # One column listed again under a second id, which has no lineage.
    platform.id("destination", shop, "shop", "carts", "again")
    platform.rows["destination_column"][-1]["name"] = "id"


def _odd_names(platform: Platform) -> None:
    odd = platform.connection("Odd/50%", connection_id="odd_id")
    for name in ODD_NAMES:
        platform.table(odd, (name, name), ("odd", name), [name])


def _deleted(platform: Platform) -> None:
    old = platform.connection("billing", "stripe", connection_id="old_id", deleted=True)
    platform.table(old, ("stripe", "charge"), ("billing", "charge"), ["id", "legacy"])
    platform.table(old, ("stripe", "coupon"), ("billing", "coupon"))
    new = platform.connection("billing", "stripe", connection_id="new_id")
    platform.table(new, ("stripe", "charge"), ("billing", "charge"))


def _other_destinations(platform: Platform) -> None:
    for destination, tables in {
        "prod": ["everywhere", "twice", "twice_away", "regional"],
        "dev": ["everywhere", "dev_only", "dev_declared", "regional"],
        "eu": ["twice", "eu_only"],
        "lake": ["lake_declared"],
    }.items():
        ads = platform.connection(f"ads_{destination}", destination=destination)
        for table in tables:
            platform.table(ads, ("ads", table), ("ads", table))


def _config(platform: Platform) -> None:
    def columns(*names: str) -> list[dict[str, object]]:
        return [{"schema": "public", "table": "customers", "columns": list(names)}]

    def change(seconds: int, **properties: object) -> None:
        data = {"actor": "ada@example.com", "connectorId": "shop_id", "properties": properties}
        platform.log("shop_id", "change_schema_config", seconds, data)

    change(30, UNHASHED_COLUMNS=columns("phone"), ENABLED_COLUMNS=columns("card", "born"))
    change(10, HASHED_COLUMNS=columns("TAX_ID", "phone", "card", "notes", "email"))
    change(20, DISABLED_COLUMNS=columns("notes", "card", "born", "password"))
    change(40, DISABLED_TABLES=[{"schema": "public", "tables": ["carts", "orders"]}])
    change(50, ENABLED_TABLES=[{"schema": "public", "tables": ["orders"]}])
    change(60, DISABLED_SCHEMAS=["archive"])
    change(70, HASHED_COLUMNS="id", DISABLED_COLUMNS=[7, None, {"table": "customers"}])
    wrapped = {
        "connector_id": "crm_id",
        "properties": {
            "hashed_columns": [{"schema": "salesforce", "table": "Account", "columns": ["fax"]}]
        },
    }
    platform.log(None, "change_schema_config_via_api", 80, json.dumps(json.dumps(wrapped)))


def _audit_trail(platform: Platform) -> None:
    platform.add(
        "user", id="ada_id", given_name="Ada", family_name="Byron", email="Ada@example.com"
    )
    platform.add("user", id="bo_id", email="bo@example.com")
    audit, by_bo = platform.audit, {"user_id": "bo_id", "interaction_method": "API"}

    def within(kind: str, id: str) -> dict[str, str]:
        place = {"primary_resource_type": kind, "primary_resource_id": id}
        return place | {"secondary_resource_type": "CONNECTION", "secondary_resource_id": "new_id"}

    audit("", 1, {"config": {"password": "hunter2"}}, action="CREATE", **within("ACCOUNT", "acme"))
    edit = {"syncFrequency": 5, "config": {"password": "hunter2"}, "hunter2@example.com": 1}
    platform.add("audit_trail", **audit("new_id", 2, edit, old_values='{"auth": "hunter2"}'))
    audit("new_id", 3, "{hunter2", primary_resource_type=None)
    audit("new_id", 4, json.dumps('{"paused": true}'), **by_bo)
    audit("new_id", 5, {"paused": False}, user_id=None, interaction_method="SYSTEM")
    audit(
        "new_id", 6, action="DELETE", secondary_resource_type="USER", secondary_resource_id="bo_id"
    )
    audit("new_id", 7, action="DELETE", user_id="gone_id")
    audit("new_id", 8, action="SYNC")
    audit("new_id", 9, primary_resource_type="TEAM")
    audit("", 9, action="CREATE", **within("TRANSFORMATION", "nightly"))

    # Beside the log's changes of the schema config.
    audit("shop_id", 11)
    audit("shop_id", 12, **by_bo)
    platform.connection("desk")
    for seconds, table, actor, auditors in [
        (1000, "one_edit", None, ["bo_id"]),
        (2000, "two_edits", None, ["bo_id", "ada_id"]),
        (3000, "stranger", "cy@example.com", ["bo_id"]),
        (4000, "by_id", "bo_id", []),
        (5000, "by_fivetran", "Fivetran", ["bo_id"]),
        (6200, "no_edit", None, []),
    ]:
        disabled = {"DISABLED_TABLES": [{"schema": "s", "tables": [table]}]}
        platform.log(
            "desk_id", "change_schema_config", seconds, {"actor": actor, "properties": disabled}
        )
        for user_id in auditors:
            audit("desk_id", seconds + 2, **by_bo | {"user_id": user_id})
    audit("desk_id", 6000)


def _changes(platform: Platform) -> None:
    def alter(kind: str, table: str, **properties: str) -> dict[str, object]:
        return {"type": kind, "table": table, "properties": properties}

    log = platform.log
    for column in ("a", "b"):
        added = alter("ADD_COLUMN", "events", columnName=column, dataType="STRING")
        log("mongo_id", "alter_table", 100, added, id="same")
    added = alter("ADD_COLUMN", "events", column_name="c", data_type="LONG")
    log("mongo_id", "alter_table", 100, added, id="same")
    log("mongo_id", "drop_table", 100, {"schema": "mongo", "name": "old"}, id="same")
    for seconds in (110, 110.002):
        dropped = alter("DROP_COLUMN", "events", columnName=SCRATCH)
        log("mongo_id", "alter_table", seconds, json.dumps(json.dumps(dropped)))
    log("mongo_id", "alter_table", 120, "could not alter")

    # Two of the shop's schemas have a table `orders`.
    log("shop_id", "alter_table", 130, alter("DROP_COLUMN", "orders", columnName="gift"))

    log("crm_id", "create_schema", 0, {"schema": "crm"})
    log("crm_id", "create_table", 1, {"schema": "crm", "name": "account"})
    log("crm_id", "alter_table", 200, alter("ADD_COLUMN", "account", columnName="fax"))
    for side, path, seconds, kind, value in [
        ("source", (None, "Account", "phone"), 190, "CREATE", "STRING"),
        ("destination", ("crm", "account", "fax"), 210, "CREATE", "TEXT"),
        ("source", (None, "Account", "Id"), 300, "ALTER", "LONG"),
        ("destination", ("crm", "account", "id"), 310, "ALTER", "BIGINT"),
    ]:
        platform.add(
            f"{side}_column_change_event",
            column_id=platform.id(side, "crm_id", *path),
            detected_at=at(seconds),
            connection_id="crm_id",
            change_type=kind,
            attribute_name="type",
            new_value=value,
        )


def _syncs(platform: Platform) -> None:
    def log(sync_id: str, event: str, seconds: int, data: object = None, **row: object) -> None:
        platform.log("shop_id", event, seconds, data, sync_id=sync_id, **row)

    log("big", "sync_start", 1000)
    for _ in range(2):
        written = {"operationType": "REPLACED_OR_INSERTED", "count": 11_624_686_068}
        log("big", "records_modified", 1010, written, id="repeated")
        log("big", "records_modified", 1020, {"operation_type": "UPDATED", "count": 3})
    log("big", "records_modified", 1030, {"operationType": "DELETED", "count": "2"})
    log("big", "records_modified", 1040, {"count": 100})
    log("big", "records_modified", 1041, {"operationType": "DELETED", "count": ""})
    log("big", "records_modified", 1042, {"operationType": "DELETED"})
    log("big", "sync_end", 1090, json.dumps(json.dumps({"status": "SUCCESSFUL"})))

    log("overlapping", "sync_start", 1050)
    failure = {"status": "FAILURE_WITH_TASK", "reason": 'can\'t "log in"\n\\ 🔑'}
    platform.log(None, "sync_end", 1055, failure, sync_id="overlapping")
    log("running", "sync_start", 2000, {"sync_type": "INCREMENTAL"})
    for number, text in enumerate(NOT_JSON):
        log(f"text_{number}", "sync_end", 500 + number, text)


def mar(
    platform: Platform, name: str | None, table: str, day: str, rows: int, **row: object
) -> None:
    schema_name, table_name = table.split(".")
    fields = {"destination_id": "prod", "free_type": "PAID", "measured_date": day} | row
    place = {"connection_name": name, "schema_name": schema_name, "table_name": table_name}
    platform.add("incremental_mar", incremental_rows=rows, **place, **fields)


def _usage(platform: Platform) -> None:
    mar(platform, "crm", "CRM.ACCOUNT", "2026-01-01", 60)
    mar(platform, "crm", "CRM.ACCOUNT", "2026-01-01", 5_000_000_000, free_type="INITIAL")
    # One day under two generations of the name column. The later count stands.
    mar(platform, None, "CRM.ACCOUNT", "2026-01-31", 99, connector_id="crm", updated_at=at(1))
    mar(platform, "crm", "CRM.ACCOUNT", "2026-01-31", 40, updated_at=at(2))
    mar(platform, None, "billing.charge", "2026-01-15 23:00:00", 100, connector_name="billing")
    mar(platform, None, "hvr.stock", "2026-01-15", 100, connector_id="hvr")
    mar(platform, "ads_dev", "ads.everywhere", "2026-01-15", 8, destination_id="dev")
    mar(platform, "crm", "CRM.ACCOUNT", "2026-02-01", 9, free_type="SYSTEM")
    for month, amount, seconds in [("01", 70, 0), ("01", 100, 1), ("02", 5, 0), ("03", 0.25, 0)]:
        bill = {"measured_month": f"2026-{month}", "_fivetran_synced": at(seconds)}
        platform.add("usage_cost", destination_id="prod", amount=amount, **bill)
    platform.add("credits_used", destination_id="dev", measured_month="2026-01", credits_consumed=3)
