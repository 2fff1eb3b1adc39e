-- depends_on: {{ ref('int_fivetran_lineage__store') }}

{%- set text = fivetran_lineage.type_name('text') %}

with orphans as (
    select * from {{ ref('int_fivetran_lineage__orphans').render() }}
),

orphaned as (
    select
        description_id,
        subject_id,
        kind,
        text,
        cast('orphaned' as {{ text }}) as status,
        author,
        cast(null as {{ text }}) as suggestion,
        case when decision = 'reject' then 'It was rejected.' end as flag,
        created_at,
        row_number() over (order by has_pii desc, subject_id, kind, description_id) as priority,
        0 as exposures,
        has_pii,
        0 as columns_downstream,
        likely_heirs,
        0 as twins
    from orphans
),

{#- A doubt about personal data is first, since tags and policies wait on it. A narrative changes neither. #}
{%- set doubts_first = "case when kind = 'pii_class' then 0 else 1 end" %}
{%- set widest_first = 'has_pii desc, columns_downstream desc, subject_id, kind, description_id' %}
{%- set same_words = 'partition by twin_key, status, author, text, suggestion, flag' %}

-- A mart is a table that has a story.
in_marts as (
    select coalesce(heirs.source_id, graph_columns.column_id) as subject_id, count(*) as mart_columns
    from {{ fivetran_lineage.store_table('graph_columns') }} as graph_columns
    inner join {{ fivetran_lineage.store_table('subjects') }} as marts
        on marts.subject_id = graph_columns.table_id and marts.kind = 'story'
    left join {{ fivetran_lineage.store_table('inherited_texts') }} as heirs
        on heirs.subject_id = graph_columns.column_id and heirs.kind = 'column'
    group by 1
),

awaiting as (
    select
        texts.*,
        reach.exposures,
        reach.has_pii,
        reach.columns_downstream,
        case when texts.kind = 'column' then coalesce(in_marts.mart_columns, 0) else 0 end as mart_columns
    from {{ ref('int_fivetran_lineage__drafted').render() }} as texts
    inner join {{ fivetran_lineage.store_table('priorities') }} as reach
        on reach.subject_id = texts.subject_id
    left join in_marts
        on in_marts.subject_id = texts.subject_id
    left join orphans
        on orphans.description_id = texts.description_id
    where {{ fivetran_lineage.often("texts.status in ('pending', 'stale')") }}
        and orphans.description_id is null
),

-- The same words for the same name are one decision. pipeline/review/queue.py has the same rule.
twinned as (
    select
        awaiting.*,
        row_number() over ({{ same_words }} order by exposures desc, {{ widest_first }}) as place,
        sum(mart_columns) over ({{ same_words }}) as described,
        count(*) over ({{ same_words }}) - 1 as twins
    from awaiting
),

waiting as (
    select
        description_id,
        subject_id,
        kind,
        text,
        status,
        author,
        suggestion,
        flag,
        created_at,
        (select count(*) from orphans) + row_number() over (
            order by {{ doubts_first }}, exposures desc, described desc, {{ widest_first }}
        ) as priority,
        exposures,
        has_pii,
        columns_downstream,
        cast(null as {{ text }}) as likely_heirs,
        twins
    from twinned
    where place = 1
)

-- Each half is ranked apart, so that a query for `is_orphaned` skips the other, far larger one.
select orphaned.*, true as is_orphaned from orphaned
union all
select waiting.*, false from waiting
order by priority
