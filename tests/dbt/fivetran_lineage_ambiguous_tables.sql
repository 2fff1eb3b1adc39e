{{ config(enabled=true) }}

-- Landed tables that have no edge because their database is undecided.
-- The var fivetran_destination_databases decides it.
select distinct destination_id, destination_schema, destination_table
from {{ ref('lineage__fivetran_edges').render() }}
where link_status = 'ambiguous'
