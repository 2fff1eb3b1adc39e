select to_unique_id as unique_id, database_name, schema_name, table_name
from {{ ref('int_fivetran_lineage__dbt_edges').render() }}
where to_kind = 'source'
