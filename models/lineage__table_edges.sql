-- depends_on: {{ ref('int_fivetran_lineage__store') }}

{%- set text = fivetran_lineage.type_name('text') %}

-- What `lineage sync` knows of a table, from the REST API or its name, replaces the Platform's word.
with merged as (
    select distinct
        connection_id,
        {{ fivetran_lineage.outside_id_sql('source_system', ['connection_name', 'source_schema', 'source_table']) }} as from_id,
        {{ fivetran_lineage.table_id_sql('destination_database', 'destination_schema', 'destination_table') }} as to_id,
        link_status,
        evidence,
        confidence,
        state,
        coalesce(is_superseded, false) as is_superseded
    from {{ fivetran_lineage.store_table('landings') }} as landings
    where source_table is not null
),

landed as (
    select connection_id, from_id, to_id, link_status, evidence, confidence
    from merged
    where state not in ('disabled', 'dropped') and not is_superseded
    union all
    select platform.connection_id, platform.from_id, platform.to_id, platform.link_status, 'platform', 1
    from {{ fivetran_lineage.stored_part('landed_tables') }} as platform
    left join merged
        on merged.connection_id = platform.connection_id and merged.from_id = platform.from_id
    where not platform.is_superseded and merged.from_id is null
),

edges as (
    select
        from_id,
        to_id,
        cast('source_table' as {{ text }}) as from_kind,
        case when link_status = 'dbt_source' then 'source' else 'landed_table' end as to_kind,
        connection_id,
        cast(null as {{ text }}) as from_unique_id,
        cast(null as {{ text }}) as to_unique_id,
        evidence,
        confidence
    from landed
    union all
    select from_id, to_id, from_kind, to_kind, null, from_unique_id, to_unique_id, 'dbt', 1
    from {{ ref('int_fivetran_lineage__dbt_edges').render() }}
    where from_id is not null
    union all
    -- What a model's SQL reads without ref() or source(), as `lineage sync` last traced it.
    select
        parent.table_id,
        child.table_id,
        case when parent.kind = 'external' and fed.to_id is not null then 'landed_table' else parent.kind end,
        child.kind,
        null,
        parent.node_id,
        child.node_id,
        'sql',
        1
    from {{ fivetran_lineage.store_table('graph_dependencies') }} as dependencies
    inner join {{ fivetran_lineage.store_table('graph_tables') }} as parent
        on dependencies.from_id = parent.table_id
    inner join {{ fivetran_lineage.store_table('graph_tables') }} as child
        on dependencies.to_id = child.table_id
    left join (select distinct to_id from merged) as fed
        on parent.table_id = fed.to_id
    where parent.kind in ('external', 'source', 'seed', 'model', 'snapshot')
        and child.kind in ('model', 'snapshot')
        and parent.table_id not in ({{ fivetran_lineage.text_literals(fivetran_lineage.own_table_ids() or ['']) }})
),

-- One table can be several nodes: two sources, or a source and the seed that fills it.
hops as (
    {{ fivetran_lineage.first_rows('edges', key='from_id, to_id', order_by="confidence desc, evidence = 'sql', evidence desc, from_unique_id, to_unique_id, connection_id") }}
)

select
    from_id,
    to_id,
    from_kind,
    to_kind,
    connection_id,
    from_unique_id,
    to_unique_id,
    evidence,
    cast(confidence as {{ fivetran_lineage.type_name('double precision') }}) as confidence
from hops
where from_id is not null and to_id is not null and from_id <> to_id
