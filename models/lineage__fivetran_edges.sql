-- depends_on: {{ ref('int_fivetran_lineage__store') }}

{%- set columns %}
        from_id, to_id, connection_id, connection_name, source_system,
        source_schema, source_table, source_column, source_type, is_primary_key,
        destination_id, destination_database, destination_schema, destination_table,
        destination_column, destination_type, link_status, state, connection_state,
        pii_handling, holds_old_values, sync_mode, evidence, confidence
{%- endset %}

-- `lineage sync` merges the Platform's rows with the REST API's and the warehouse's word. Until it
-- has seen a column, the Platform's row stands.
with edges as (
    select {{ columns }}
    from {{ fivetran_lineage.store_table('landings') }} as landings
    where not coalesce(is_superseded, false)

    union all

    select {{ columns }}
    from {{ ref('int_fivetran_lineage__platform_edges').render() }} as platform
    left join (
        select
            connection_id as connection_key,
            lower(destination_schema) as schema_key,
            lower(destination_table) as table_key,
            lower(destination_column) as column_key
        from {{ fivetran_lineage.store_table('landings') }} as landings
    ) as merged
        on merged.connection_key = platform.connection_id
        and merged.schema_key = lower(platform.destination_schema)
        and merged.table_key = lower(platform.destination_table)
        and merged.column_key = lower(platform.destination_column)
    where not is_superseded and merged.connection_key is null
)

select
    edges.*,
    source_column is not null as has_source,
    coalesce(connection_state = 'deleted', false) as is_connection_deleted,
    state = 'synced' as is_active
from edges
