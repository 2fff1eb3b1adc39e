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

{%- set widest_first = 'exposures desc, has_pii desc, columns_downstream desc, subject_id, kind, description_id' %}
{%- set same_words = 'partition by twin_key, status, author, text, suggestion, flag' %}

awaiting as (
    select texts.*, reach.exposures, reach.has_pii, reach.columns_downstream
    from {{ ref('int_fivetran_lineage__drafted').render() }} as texts
    inner join {{ fivetran_lineage.store_table('priorities') }} as reach
        on reach.subject_id = texts.subject_id
    left join orphans
        on orphans.description_id = texts.description_id
    where {{ fivetran_lineage.often("texts.status in ('pending', 'stale')") }}
        and orphans.description_id is null
),

-- The same words for the same name are one decision. pipeline/review/queue.py has the same rule.
twinned as (
    select
        awaiting.*,
        row_number() over ({{ same_words }} order by {{ widest_first }}) as place,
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
        (select count(*) from orphans) + row_number() over (order by {{ widest_first }}) as priority,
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
