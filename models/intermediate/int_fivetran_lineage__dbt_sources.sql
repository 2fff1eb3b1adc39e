select
    to_unique_id as unique_id,
    database_name,
    schema_name,
    table_name,
    is_synced = 'true' as is_synced,
    is_synced_at_home = 'true' as is_synced_at_home
from {{ ref('int_fivetran_lineage__dbt_edges').render() }}
where to_kind = 'source'
