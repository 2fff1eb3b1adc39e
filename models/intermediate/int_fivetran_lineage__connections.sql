select
    connection_id,
    coalesce(connection_name, connection_id) as connection_name,
    coalesce(source_system, 'fivetran') as source_system,
    destination_id,
    case when is_deleted then 'deleted' end as connection_state,
    is_paused,
    sync_minutes,
    -- Of two projects that share a store, the later reading stands.
    {{ fivetran_lineage.utc_now() }} as read_at
from {{ ref('stg_fivetran_lineage__connections').render() }}
