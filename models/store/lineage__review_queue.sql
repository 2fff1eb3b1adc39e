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
        likely_heirs
    from orphans
),

waiting as (
    select
        texts.description_id,
        texts.subject_id,
        texts.kind,
        texts.text,
        texts.status,
        texts.author,
        case when texts.status = 'stale' and texts.suggestion <> texts.text then texts.suggestion end as suggestion,
        texts.flag,
        texts.created_at,
        (select count(*) from orphans) + row_number() over (
            order by
                reach.exposures desc,
                reach.has_pii desc,
                reach.columns_downstream desc,
                texts.subject_id,
                texts.kind,
                texts.description_id
        ) as priority,
        reach.exposures,
        reach.has_pii,
        reach.columns_downstream,
        cast(null as {{ text }}) as likely_heirs
    from {{ ref('int_fivetran_lineage__drafted').render() }} as texts
    inner join {{ fivetran_lineage.store_table('priorities') }} as reach
        on reach.subject_id = texts.subject_id
    left join orphans
        on orphans.description_id = texts.description_id
    where {{ fivetran_lineage.often("texts.status in ('pending', 'stale')") }}
        and orphans.description_id is null
)

-- Each half is ranked apart, so that a query for `is_orphaned` skips the other, far larger one.
select orphaned.*, true as is_orphaned from orphaned
union all
select waiting.*, false from waiting
order by priority
