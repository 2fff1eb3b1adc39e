with mar_rows as (
    {{ fivetran_lineage.platform_rows('incremental_mar', {
        'connection_name': 'text',
        'connection_id': 'text',
        'destination_id': 'text',
        'schema_name': 'text',
        'table_name': 'text',
        'measured_date': 'timestamp',
        'free_type': 'text',
        'sync_type': 'text',
        'incremental_rows': 'numeric(38, 0)',
        'updated_at': 'timestamp',
        '_fivetran_synced': 'timestamp'
    }) }}
),

named as (
    select
        -- Until July 2024 this table kept the connection's name in `connector_id`.
        coalesce(connection_name, connection_id) as connection_name,
        destination_id,
        schema_name,
        table_name,
        measured_date,
        upper(free_type) as free_type,
        sync_type,
        incremental_rows,
        updated_at,
        _fivetran_synced
    from mar_rows
    where measured_date is not null
),

-- Fivetran's own key. A day that was written under two of the name columns must count once.
latest as (
    {{ fivetran_lineage.first_rows(
        'named',
        key='connection_name, destination_id, schema_name, table_name, measured_date, free_type, sync_type',
        order_by='updated_at desc nulls last, _fivetran_synced desc nulls last, incremental_rows desc nulls last'
    ) }}
)

select
    cast({{ dbt.date_trunc('month', 'measured_date') }} as date) as month,
    destination_id,
    connection_name,
    schema_name,
    table_name,
    coalesce(free_type = 'PAID', false) as is_paid,
    coalesce(incremental_rows, 0) as incremental_rows
from latest
