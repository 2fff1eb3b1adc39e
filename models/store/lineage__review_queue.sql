with orphans as (
    select * from {{ ref('int_fivetran_lineage__orphans').render() }}
),

waiting as (
    select
        texts.description_id,
        texts.subject_id,
        texts.kind,
        texts.text,
        texts.status,
        texts.author,
        texts.suggestion,
        texts.flag,
        texts.created_at,
        reach.exposures,
        reach.has_pii,
        reach.columns_downstream,
        cast(null as {{ dbt.type_string() }}) as likely_heirs
    from {{ ref('lineage__descriptions').render() }} as texts
    inner join {{ fivetran_lineage.store_table('priorities') }} as reach
        on reach.subject_id = texts.subject_id
    left join orphans
        on orphans.description_id = texts.description_id
    where texts.status in ('pending', 'stale') and texts.inherited_from is null and orphans.description_id is null

    union all

    select
        description_id,
        subject_id,
        kind,
        text,
        'orphaned',
        author,
        null,
        case when decision = 'reject' then 'It was rejected.' end,
        created_at,
        0,
        has_pii,
        0,
        likely_heirs
    from orphans
)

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
    row_number() over (
        order by
            case when status = 'orphaned' then 0 else 1 end,
            exposures desc,
            has_pii desc,
            columns_downstream desc,
            subject_id,
            kind,
            description_id
    ) as priority,
    exposures,
    has_pii,
    columns_downstream,
    likely_heirs
from waiting
order by priority
