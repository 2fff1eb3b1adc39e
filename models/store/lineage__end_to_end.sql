-- depends_on: {{ ref('int_fivetran_lineage__store') }}

{%- set table = fivetran_lineage.store_table %}

{#- These are written out at each use: Postgres would compute a CTE whole, whatever a query asks for. #}
{%- set columns = table('graph_columns') %}
{%- set edges = '(select * from ' ~ table('graph_edges') ~ ' as edges where removed_at is null)' %}

with exposure_inputs as (
    select
        dependencies.from_id,
        exposures.table_id as exposure_id,
        -- A BI tool says which columns a dashboard uses, and dbt does not. graph/index.py has the same rule.
        exposures.node_id is null
            and gaps.subject_id is null
            and count(*) over (partition by exposures.table_id)
                > count(inputs.table_id) over (partition by exposures.table_id) as is_exact
    from {{ table('graph_dependencies') }} as dependencies
    inner join {{ table('graph_tables') }} as exposures
        on exposures.table_id = dependencies.to_id and exposures.kind = 'exposure'
    left join {{ table('graph_tables') }} as inputs
        on inputs.table_id = dependencies.from_id
    left join (select distinct subject_id from {{ table('graph_gaps') }} as graph_gaps) as gaps
        on gaps.subject_id = exposures.table_id
),

-- From a column to an exposure.
last_legs as (
    select from_id as column_id, exposure_id, 1 as hops, exposure_id as path, true as carries_value, false as is_table_level
    from exposure_inputs

    union all

    select known.column_id, exposure_id, 1, exposure_id, true, true
    from exposure_inputs
    inner join {{ columns }} as known on known.table_id = exposure_inputs.from_id
    where not is_exact

    union all

    -- It decides the rows of a table that the exposure is built from.
    select edges.from_id, exposed.exposure_id, exposed.hops + 1, exposed.path, false, true
    from {{ edges }} as edges
    inner join {{ table('exposed_tables') }} as exposed on exposed.table_id = edges.to_id
    where edges.role in ('join', 'filter', 'group_by', 'sort')

    union all

    -- Its table goes into a model that could not be traced, such as one in Python.
    select known.column_id, exposed.exposure_id, exposed.hops + 1, exposed.path, null, true
    from {{ edges }} as edges
    inner join {{ table('exposed_tables') }} as exposed on exposed.table_id = edges.to_id
    inner join {{ columns }} as known on known.table_id = edges.from_id
),

-- Each origin reaches itself too. graph/reach.py has the same rule for what an origin is.
first_legs as (
    select origin_id, column_id, hops, path, carries_value
    from {{ table('graph_reach') }} as reach

    union all

    select column_id, column_id, 0, column_id, true
    from {{ columns }} as known
    left join {{ edges }} as edges on edges.to_id = known.column_id
    where status <> 'constant' and edges.to_id is null
),

ways as (
    select
        first_legs.origin_id,
        last_legs.exposure_id as column_id,
        first_legs.hops + last_legs.hops as hops,
        first_legs.path || ' -> ' || last_legs.path as path,
        first_legs.carries_value and last_legs.carries_value as carries_value,
        last_legs.is_table_level
    from first_legs
    inner join last_legs on last_legs.column_id = first_legs.column_id
),

-- A hash breaks ties, since warehouses sort text differently.
best_ways as (
    {{ fivetran_lineage.first_rows(
        'ways',
        key='origin_id, column_id',
        order_by='case when carries_value then 0 when carries_value is null then 1 else 2 end, is_table_level, hops, '
            ~ fivetran_lineage.md5('path')
    ) }}
),

reached as (
    select origin_id, column_id, hops, path, carries_value, false as is_exposure, false as is_table_level
    from {{ table('graph_reach') }} as reach
    union all
    select origin_id, column_id, hops, path, carries_value, true, is_table_level
    from best_ways
)

select
    coalesce(
        origin_table.source_system,
        case when origin_table.kind = 'seed' then 'dbt_seed' else 'unknown' end
    ) as source_system,
    origin_table.connection_name,
    origin_table.name as source_table,
    origin.name as source_column,
    reached.origin_id,
    reached.column_id,
    reached.hops,
    reached.path,
    reached.carries_value,
    reached.is_exposure,
    reached.is_table_level
from reached
inner join {{ columns }} as origin
    on origin.column_id = reached.origin_id
inner join {{ table('graph_tables') }} as origin_table
    on origin_table.table_id = origin.table_id
