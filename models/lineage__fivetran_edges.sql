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
    where not is_superseded and not exists (
        select 1
        from {{ fivetran_lineage.store_table('landings') }} as merged
        where merged.connection_id = platform.connection_id
            and lower(merged.destination_schema) = lower(platform.destination_schema)
            and lower(merged.destination_table) = lower(platform.destination_table)
            and lower(merged.destination_column) = lower(platform.destination_column)
    )
)

select
    edges.*,
    source_column is not null as has_source,
    coalesce(connection_state = 'deleted', false) as is_connection_deleted,
    state = 'synced' as is_active
from edges
