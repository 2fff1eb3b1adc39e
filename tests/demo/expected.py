"""The lineage of examples/demo, model-labelled from its SQL and never from a tool's output.

A model is named by its alias, and a landed table by `schema.table`. Where a value passes several
steps inside one model, the strongest names the edge: aggregation, then transformation, then
identity. A column that feeds a condition, a join or a filter through a CTE takes that role.
"""

IDENTITY = "identity"
TRANSFORMATION = "transformation"
AGGREGATION = "aggregation"
CONDITIONAL = "conditional"
WINDOW = "window"
JOIN = "join"
FILTER = "filter"
GROUP_BY = "group_by"
SORT = "sort"

ACCOUNTS = "stg_salesforce__accounts"
CONTACTS = "stg_salesforce__contacts"
OPPORTUNITIES = "stg_salesforce__opportunities"
CUSTOMERS = "stg_shop__customers"
ORDERS = "stg_shop__orders"
ITEMS = "stg_shop__order_items"
PRODUCTS = "stg_shop__products"
CHARGES = "stg_stripe__charges"
REFUNDS = "stg_stripe__refunds"


def copied(table: str, names: str = "", **renamed: str) -> dict[str, dict[str, str]]:
    """Columns that pass unchanged, under the same name or as `new="old"`."""
    pairs = {name: name for name in names.split()} | renamed
    return {new: {f"{table}.{old}": IDENTITY} for new, old in pairs.items()}


def each(label: str, table: str, names: str) -> dict[str, str]:
    return {f"{table}.{name}": label for name in names.split()}


def joined(column: str, *tables: str) -> dict[str, set[str]]:
    return {f"{table}.{column}": {JOIN} for table in tables}


# Each column's direct parents. An empty dict is a column with no input.
COLUMN_SOURCES: dict[str, dict[str, dict[str, str]]] = {
    ACCOUNTS: copied(
        "salesforce.account",
        "industry",
        account_id="id",
        account_name="name",
        country_code="billing_country",
        annual_revenue="annual_revenue_c",
    ),
    CONTACTS: {
        **copied(
            "salesforce.contact",
            "account_id first_name last_name",
            contact_id="id",
            is_opted_out="has_opted_out_of_email",
            created_at="created_date",
        ),
        "email": {"salesforce.contact.email": TRANSFORMATION},
    },
    OPPORTUNITIES: copied(
        "salesforce.opportunity",
        "account_id amount close_date",
        opportunity_id="id",
        opportunity_name="name",
        stage="stage_name",
    ),
    CUSTOMERS: {
        **copied(
            "shop_public.customers",
            "customer_id first_name last_name phone tax_id date_of_birth country_code updated_at",
        ),
        "email": {"shop_public.customers.email": TRANSFORMATION},
    },
    ORDERS: copied(
        "shop_public.orders", "order_id customer_id order_date coupon_code", order_status="status"
    ),
    ITEMS: copied(
        "shop_public.order_items", "order_item_id order_id product_id quantity unit_price"
    ),
    PRODUCTS: copied("shop_public.products", "product_id product_name category list_price"),
    CHARGES: {
        **copied(
            "stripe.charge",
            "receipt_email card_last_4",
            charge_id="id",
            charge_status="status",
            charged_at="created",
        ),
        "order_id": {"stripe.charge.metadata_order_id": TRANSFORMATION},
        "amount": {"stripe.charge.amount": TRANSFORMATION},
    },
    REFUNDS: {
        **copied("stripe.refund", "charge_id", refund_id="id", refunded_at="created"),
        "amount": {"stripe.refund.amount": TRANSFORMATION},
    },
    "customers_snapshot": {
        **copied(CUSTOMERS, "customer_id first_name last_name email phone tax_id"),
        **copied(CUSTOMERS, "date_of_birth country_code updated_at"),
        # The compiled SQL lacks these four. They follow dbt's timestamp strategy at the first
        # build: a hash of key and time, the time twice, and nullif(updated_at, updated_at).
        "dbt_scd_id": each(TRANSFORMATION, CUSTOMERS, "customer_id updated_at"),
        **copied(CUSTOMERS, dbt_updated_at="updated_at", dbt_valid_from="updated_at"),
        "dbt_valid_to": each(TRANSFORMATION, CUSTOMERS, "updated_at"),
    },
    "int_order_lines": {
        **copied(ITEMS, "order_item_id order_id product_id quantity unit_price"),
        "line_amount": each(TRANSFORMATION, ITEMS, "quantity unit_price"),
        "discount_amount": {
            **each(TRANSFORMATION, ITEMS, "quantity unit_price"),
            f"{PRODUCTS}.list_price": TRANSFORMATION,
        },
    },
    "int_order_totals": {
        **copied("int_order_lines", "order_id"),
        "line_count": {},
        "order_total": {"int_order_lines.line_amount": AGGREGATION},
        "discount_total": {"int_order_lines.discount_amount": AGGREGATION},
    },
    "int_payment_events": {
        "payment_id": {f"{CHARGES}.charge_id": IDENTITY, f"{REFUNDS}.refund_id": IDENTITY},
        **copied(CHARGES, "order_id"),
        "payment_type": {},
        "amount": {f"{CHARGES}.amount": IDENTITY, f"{REFUNDS}.amount": TRANSFORMATION},
        "occurred_at": {f"{CHARGES}.charged_at": IDENTITY, f"{REFUNDS}.refunded_at": IDENTITY},
    },
    "int_order_payments": {
        **copied("int_payment_events", "order_id"),
        "net_paid": {"int_payment_events.amount": AGGREGATION},
        "refunded": {
            "int_payment_events.amount": AGGREGATION,
            "int_payment_events.payment_type": CONDITIONAL,
        },
    },
    "int_customer_orders": {
        **copied(ORDERS, "customer_id"),
        "first_order_date": {f"{ORDERS}.order_date": AGGREGATION},
        "last_order_date": {f"{ORDERS}.order_date": AGGREGATION},
        "order_count": {f"{ORDERS}.order_id": AGGREGATION},
        "lifetime_value": {"int_order_totals.order_total": AGGREGATION},
    },
    "int_customer_contacts": {
        **copied(CUSTOMERS, "customer_id"),
        **copied(CONTACTS, "contact_id account_id is_opted_out"),
    },
    "dim_customers": {
        **copied(CUSTOMERS, "customer_id email tax_id"),
        **copied("int_customer_contacts", "account_id"),
        **copied("int_customer_orders", "first_order_date"),
        **copied("countries", "region"),
        "full_name": each(TRANSFORMATION, CUSTOMERS, "first_name last_name"),
        "is_opted_out": {"int_customer_contacts.is_opted_out": TRANSFORMATION},
        "active_days": each(
            TRANSFORMATION, "int_customer_orders", "first_order_date last_order_date"
        ),
        "order_count": {"int_customer_orders.order_count": TRANSFORMATION},
        "lifetime_value": {"int_customer_orders.lifetime_value": TRANSFORMATION},
        "segment": each(CONDITIONAL, "int_customer_orders", "lifetime_value order_count"),
    },
    "dim_accounts": {
        **copied(ACCOUNTS, "account_id account_name industry country_code annual_revenue"),
        "tier": {f"{ACCOUNTS}.annual_revenue": CONDITIONAL},
        "shop_revenue": {"dim_customers.lifetime_value": AGGREGATION},
    },
    "fct_orders": {
        **copied(ORDERS, "order_id customer_id order_date order_status coupon_code"),
        **copied("int_order_totals", "line_count order_total discount_total"),
        "net_paid": {"int_order_payments.net_paid": TRANSFORMATION},
        "refunded": {"int_order_payments.refunded": TRANSFORMATION},
        "customer_order_number": each(WINDOW, ORDERS, "customer_id order_date order_id"),
    },
    "fct_payments": copied(
        "int_payment_events", "payment_id order_id payment_type amount occurred_at"
    ),
    "monthly_revenue": {
        "revenue_month": {"fct_orders.order_date": TRANSFORMATION},
        "order_count": {"fct_orders.order_id": AGGREGATION},
        "revenue": {"fct_orders.order_total": AGGREGATION},
        "net_revenue": each(AGGREGATION, "fct_orders", "order_total refunded"),
        "revenue_to_date": {"fct_orders.order_total": AGGREGATION, "fct_orders.order_date": WINDOW},
    },
    "top_products": {
        **copied(PRODUCTS, "product_name category"),
        "units_ordered": {"int_order_lines.quantity": AGGREGATION},
        "amount_ordered": {"int_order_lines.line_amount": AGGREGATION},
    },
    "sales_pipeline": {
        **copied(OPPORTUNITIES, "opportunity_id stage close_date amount"),
        **copied("dim_accounts", "account_name tier", account_revenue="annual_revenue"),
        "weighted_amount": {
            f"{OPPORTUNITIES}.amount": TRANSFORMATION,
            f"{OPPORTUNITIES}.stage": CONDITIONAL,
        },
    },
    "newsletter_recipients": {
        "email": {"dim_customers.email": IDENTITY, f"{CONTACTS}.email": IDENTITY},
        "recipient_name": {
            "dim_customers.full_name": IDENTITY,
            **each(TRANSFORMATION, CONTACTS, "first_name last_name"),
        },
        "origin": {},
    },
    "ad_audience": {
        "audience_key": {"dim_customers.email": TRANSFORMATION},
        **copied("dim_customers", "segment region"),
    },
    "customer_reach": {
        **copied("countries", "country_name"),
        "customer_count": {},
        "reachable_by_email": {f"{CUSTOMERS}.email": AGGREGATION},
        "reachable_by_phone": {f"{CUSTOMERS}.phone": AGGREGATION},
    },
}

# The columns that decide which rows each model has.
ROW_SOURCES: dict[str, dict[str, set[str]]] = {
    ACCOUNTS: {"salesforce.account._fivetran_deleted": {FILTER}},
    CONTACTS: {"salesforce.contact._fivetran_deleted": {FILTER}},
    OPPORTUNITIES: {"salesforce.opportunity._fivetran_active": {FILTER}},
    CUSTOMERS: {"shop_public.customers._fivetran_deleted": {FILTER}},
    ORDERS: {"shop_public.orders._fivetran_deleted": {FILTER}},
    ITEMS: {"shop_public.order_items._fivetran_deleted": {FILTER}},
    PRODUCTS: {"shop_public.products._fivetran_deleted": {FILTER}},
    CHARGES: {},
    REFUNDS: {},
    # dbt matches rows on the unique key, and adds one when updated_at has moved.
    "customers_snapshot": {f"{CUSTOMERS}.customer_id": {JOIN}, f"{CUSTOMERS}.updated_at": {FILTER}},
    "int_order_lines": joined("product_id", ITEMS, PRODUCTS),
    "int_order_totals": {"int_order_lines.order_id": {GROUP_BY}},
    "int_payment_events": {
        **joined("charge_id", CHARGES, REFUNDS),
        f"{CHARGES}.charge_status": {FILTER},
    },
    "int_order_payments": {"int_payment_events.order_id": {GROUP_BY}},
    "int_customer_orders": {
        **joined("order_id", ORDERS, "int_order_totals"),
        f"{ORDERS}.order_status": {FILTER},
        f"{ORDERS}.customer_id": {GROUP_BY},
    },
    # The filter on row_number() reads the window's partition and order.
    "int_customer_contacts": {
        f"{CUSTOMERS}.email": {JOIN},
        f"{CONTACTS}.email": {JOIN, FILTER},
        f"{CONTACTS}.created_at": {FILTER},
    },
    "dim_customers": {
        **joined("customer_id", CUSTOMERS, "int_customer_contacts", "int_customer_orders"),
        **joined("country_code", CUSTOMERS, "countries"),
    },
    "dim_accounts": {
        f"{ACCOUNTS}.account_id": {JOIN},
        "dim_customers.account_id": {JOIN, GROUP_BY},
    },
    "fct_orders": joined("order_id", ORDERS, "int_order_totals", "int_order_payments"),
    # Only later builds filter, and the graph has both sides.
    "fct_payments": {
        "int_payment_events.occurred_at": {FILTER},
        "fct_payments.occurred_at": {FILTER},
    },
    "monthly_revenue": {"fct_orders.order_status": {FILTER}, "fct_orders.order_date": {GROUP_BY}},
    "top_products": {
        **joined("product_id", "int_order_lines", PRODUCTS),
        f"{PRODUCTS}.product_name": {GROUP_BY},
        f"{PRODUCTS}.category": {GROUP_BY},
        "int_order_lines.line_amount": {SORT},
    },
    "sales_pipeline": {
        **joined("account_id", OPPORTUNITIES, "dim_accounts"),
        f"{OPPORTUNITIES}.stage": {FILTER},
    },
    "newsletter_recipients": {
        "dim_customers.is_opted_out": {FILTER},
        "dim_customers.email": {FILTER},
        f"{CONTACTS}.is_opted_out": {FILTER},
        f"{CONTACTS}.email": {FILTER},
    },
    "ad_audience": {"dim_customers.is_opted_out": {FILTER}},
    "customer_reach": {
        **joined("country_code", CUSTOMERS, "countries"),
        f"{CUSTOMERS}.date_of_birth": {FILTER},
        "countries.country_name": {GROUP_BY},
    },
}

# Edges through a hash or a count, as (from, to).
MASKED: set[tuple[str, str]] = {
    (f"{CUSTOMERS}.customer_id", "customers_snapshot.dbt_scd_id"),
    (f"{CUSTOMERS}.updated_at", "customers_snapshot.dbt_scd_id"),
    (f"{ORDERS}.order_id", "int_customer_orders.order_count"),
    ("fct_orders.order_id", "monthly_revenue.order_count"),
    ("dim_customers.email", "ad_audience.audience_key"),
    (f"{CUSTOMERS}.email", "customer_reach.reachable_by_email"),
    (f"{CUSTOMERS}.phone", "customer_reach.reachable_by_phone"),
}

# A sample of landed columns, each with its connection, source table and source column.
FIVETRAN: dict[str, tuple[str, str, str]] = {
    "salesforce.account.id": ("salesforce", "Account", "Id"),
    "salesforce.account.annual_revenue_c": ("salesforce", "Account", "Annual_Revenue__c"),
    "salesforce.contact.id": ("salesforce", "Contact", "Id"),
    "salesforce.contact.first_name": ("salesforce", "Contact", "FirstName"),
    "salesforce.opportunity.stage_name": ("salesforce", "Opportunity", "StageName"),
    "shop_public.customers.first_name": ("shop", "customers", "first_name"),
    "shop_public.customers.tax_id": ("shop", "customers", "tax_id"),
    "shop_public.customers.date_of_birth": ("shop", "customers", "date_of_birth"),
    "shop_public.orders.coupon_code": ("shop", "orders", "coupon_code"),
    "shop_public.order_items.unit_price": ("shop", "order_items", "unit_price"),
    "shop_public.cart_events.ip_address": ("shop", "cart_events", "ip_address"),
    "stripe.charge.card_last_4": ("stripe", "charge", "card.last4"),
    "stripe.charge.metadata_order_id": ("stripe", "charge", "metadata.order_id"),
    "stripe.refund.amount": ("stripe", "refund", "amount"),
}
NO_SOURCE = {"stripe.charge.connected_account_id"}
HASHED_BY_FIVETRAN = {"shop_public.customers.tax_id"}
BLOCKED_BY_FIVETRAN = {"shop_public.customers.date_of_birth"}
HISTORY_MODE = {"salesforce.opportunity"}

# Every column that holds personal data. Surrogate keys and countries are not counted. The blocked
# date_of_birth is clear, because its old values remain.
PII: dict[str, str] = {
    **each("clear", "salesforce.contact", "first_name last_name email"),
    **each("clear", CONTACTS, "first_name last_name email"),
    **each("clear", "shop_public.customers", "first_name last_name email phone date_of_birth"),
    **each("clear", CUSTOMERS, "first_name last_name email phone date_of_birth"),
    **each("clear", "customers_snapshot", "first_name last_name email phone date_of_birth"),
    **each("clear", "shop_public.cart_events", "ip_address"),
    **each("clear", "stripe.charge", "receipt_email card_last_4"),
    **each("clear", CHARGES, "receipt_email card_last_4"),
    **each("clear", "dim_customers", "full_name email"),
    **each("clear", "newsletter_recipients", "recipient_name email"),
    "shop_public.customers.tax_id": "hashed",
    f"{CUSTOMERS}.tax_id": "hashed",
    "customers_snapshot.tax_id": "hashed",
    "dim_customers.tax_id": "hashed",
    "ad_audience.audience_key": "hashed",
}
