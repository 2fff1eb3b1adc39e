-- depends_on: {{ ref('int_fivetran_lineage__store') }}

{%- set place %}
        coalesce(destination_id, '') as destination_key,
        lower(destination_schema) as schema_key,
        lower(destination_table) as table_key,
        {{ fivetran_lineage.table_id_sql('destination_database', 'destination_schema', 'destination_table') }} as table_id
{%- endset %}

-- Where `lineage sync` has placed a table, that replaces the Platform's word.
with claims as (
    select distinct 1 as precedence, {{ place }}
    from {{ fivetran_lineage.store_table('landings') }} as landings
    union all
    select 2, {{ place }}
    from {{ fivetran_lineage.stored_part('landed_tables') }} as landed_tables
),

places as (
    {{ fivetran_lineage.first_rows(
        'claims', key='destination_key, schema_key, table_key', order_by='precedence, table_id nulls last'
    ) }}
)

select
    {{ fivetran_lineage.row_key([
        'costs.month', 'costs.destination_id', 'costs.connection_name', 'costs.schema_name', 'costs.table_name'
    ]) }} as cost_id,
    costs.month,
    costs.destination_id,
    costs.connection_id,
    costs.connection_name,
    costs.source_system,
    costs.schema_name,
    costs.table_name,
    places.table_id,
    costs.paid_mar,
    costs.free_mar,
    costs.paid_mar + costs.free_mar as total_mar,
    costs.estimated_spend,
    costs.estimated_credits
from {{ fivetran_lineage.stored_part('table_costs') }} as costs
left join places
    on coalesce(costs.destination_id, '') = places.destination_key
    and lower(costs.schema_name) = places.schema_key
    and lower(costs.table_name) = places.table_key
