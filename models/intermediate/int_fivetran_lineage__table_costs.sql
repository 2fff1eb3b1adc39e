{%- set double = fivetran_lineage.type_name('double precision') %}
{%- set money = fivetran_lineage.type_name('numeric(28, 6)') %}
{%- set month_key = 'partition by month, destination_key' -%}

with mar as (
    select
        month,
        coalesce(destination_id, '') as destination_key,
        connection_name,
        schema_name,
        table_name,
        sum(case when is_paid then incremental_rows else 0 end) as paid_mar,
        sum(case when is_paid then 0 else incremental_rows end) as free_mar
    from {{ ref('stg_fivetran_lineage__mar').render() }}
    group by 1, 2, 3, 4, 5
),

bills as (
    select month, coalesce(destination_id, '') as destination_key, spend, credits
    from {{ ref('stg_fivetran_lineage__bills').render() }}
),

running as (
    select
        mar.*,
        cast(sum(paid_mar) over (
            {{ month_key }} order by connection_name, schema_name, table_name rows unbounded preceding
        ) as {{ double }}) as paid_so_far,
        cast(sum(paid_mar) over ({{ month_key }}) as {{ double }}) as paid_in_month
    from mar
),

-- Each share is the step between two rounded running totals, so the shares add up to the bill exactly.
shares as (
    select
        running.month,
        running.destination_key,
        running.connection_name,
        running.schema_name,
        running.table_name,
        running.paid_mar,
        running.free_mar,
        {%- for bill in ['spend', 'credits'] %}
        {%- set billed = fivetran_lineage.as_type('bills.' ~ bill, 'double precision') %}
        round(cast({{ billed }} * coalesce(paid_so_far / nullif(paid_in_month, 0), 0) as {{ money }}), 6)
            - round(cast({{ billed }} * coalesce((paid_so_far - paid_mar) / nullif(paid_in_month, 0), 0) as {{ money }}), 6)
            as {{ bill }}{{ ',' if not loop.last }}
        {%- endfor %}
    from running
    left join bills on running.month = bills.month and running.destination_key = bills.destination_key

    union all

    -- A bill with no paid rows to share it between, such as a base charge, keeps a row of its own.
    select bills.month, bills.destination_key, null, null, null, 0, 0, bills.spend, bills.credits
    from bills
    left join (select month, destination_key from mar group by 1, 2 having sum(paid_mar) <> 0) as paid
        on paid.month = bills.month and paid.destination_key = bills.destination_key
    where paid.month is null
),

-- MAR has only the connection's name, which deleted connections may share with a live one.
namesakes as (
    {{ fivetran_lineage.first_rows(
        ref('stg_fivetran_lineage__connections').render(),
        key='destination_id, connection_name',
        order_by='is_deleted, connection_id'
    ) }}
)

select
    shares.month,
    nullif(shares.destination_key, '') as destination_id,
    namesakes.connection_id,
    shares.connection_name,
    namesakes.source_system,
    shares.schema_name,
    shares.table_name,
    cast(shares.paid_mar as bigint) as paid_mar,
    cast(shares.free_mar as bigint) as free_mar,
    cast(shares.spend as {{ money }}) as estimated_spend,
    cast(shares.credits as {{ money }}) as estimated_credits
from shares
left join namesakes
    on shares.connection_name = namesakes.connection_name
    and shares.destination_key = coalesce(namesakes.destination_id, '')
