{#- An account has one table or the other, or both if its contract changed. -#}
with
{%- for table, column in [('usage_cost', 'amount'), ('credits_used', 'credits_consumed')] %}

{{ table }}_rows as (
    {{ fivetran_lineage.platform_rows(table, {
        'destination_id': 'text',
        'measured_month': 'text',
        column: 'numeric(28, 6)',
        '_fivetran_synced': 'timestamp'
    }) }}
),

{{ table }}_latest as (
    {{ fivetran_lineage.first_rows(
        table ~ '_rows',
        key='destination_id, measured_month',
        order_by='_fivetran_synced desc nulls last, ' ~ column ~ ' desc nulls last'
    ) }}
),
{%- endfor %}

bills as (
    select destination_id, measured_month, amount as spend, cast(null as {{ fivetran_lineage.type_name('numeric(28, 6)') }}) as credits
    from usage_cost_latest
    union all
    select destination_id, measured_month, null, credits_consumed
    from credits_used_latest
)

select
    cast(left(measured_month, 7) || '-01' as date) as month,
    destination_id,
    sum(spend) as spend,
    sum(credits) as credits
from bills
where measured_month like '____-__%'
group by 1, 2
