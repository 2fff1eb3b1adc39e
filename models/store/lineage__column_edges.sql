-- depends_on: {{ ref('int_fivetran_lineage__store') }}

select
    from_id,
    to_id,
    role,
    masking,
    nullif(expression, '') as expression,
    evidence,
    confidence,
    first_seen,
    (select max(synced_on) from {{ fivetran_lineage.store_table('last_sync') }} as last_sync) as last_seen
from {{ fivetran_lineage.store_table('graph_edges') }} as graph_edges
where removed_at is null
