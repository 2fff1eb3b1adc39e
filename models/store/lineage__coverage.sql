-- depends_on: {{ ref('int_fivetran_lineage__store') }}

with counts as (
    select
        parent.table_id,
        parent.kind as table_kind,
        parent.owner,
        count(known.column_id) as column_count,
        count(case when known.status <> 'gap' then 1 end) as traced_count,
        count(known.description) as described_count
    from {{ fivetran_lineage.store_table('graph_tables') }} as parent
    left join {{ ref('lineage__columns').render() }} as known
        on known.table_id = parent.table_id
    where parent.kind not in ('upstream', 'test', 'exposure', 'metric')
    group by 1, 2, 3
)

select
    *,
    -- A table whose columns are unknown is not covered at all.
    coalesce(1.0 * traced_count / nullif(column_count, 0), 0) as share_traced,
    coalesce(1.0 * described_count / nullif(column_count, 0), 0) as share_described
from counts
