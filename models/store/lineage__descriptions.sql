-- depends_on: {{ ref('int_fivetran_lineage__store') }}

with drafts as (
    select
        *,
        row_number() over (partition by subject_id, kind order by version desc) as newness
    from ({{ fivetran_lineage.placed_drafts() }}) as placed
),

reviews as (
    select
        *,
        row_number() over (partition by description_id order by decided_at desc) as newness
    from {{ fivetran_lineage.store_table('reviews') }} as reviews
),

drafted as (
    select
        drafts.description_id,
        drafts.subject_id,
        drafts.kind,
        coalesce(reviews.edited_text, drafts.text) as text,
        case
            when reviews.decision is null and drafts.was_inherited then 'stale'
            when reviews.decision is null then 'pending'
            when reviews.decision = 'reject' then 'rejected'
            when drafts.is_anchored and coalesce(reviews.edited_text, drafts.text) <> 'none' then 'approved'
            when reviews.lineage_hash = subjects.lineage_hash then 'approved'
            else 'stale'
        end as status,
        case when reviews.edited_text is null then drafts.author else 'steward' end as author,
        suggestions.text as suggestion,
        case when reviews.decision is null then drafts.flag end as flag,
        drafts.created_at,
        reviews.reviewer,
        reviews.decided_at,
        reviews.note
    from drafts
    -- A text leaves with its column, and comes back with it, decision and all.
    inner join {{ fivetran_lineage.store_table('subjects') }} as subjects
        on subjects.subject_id = drafts.subject_id and subjects.kind = drafts.kind
    left join reviews
        on reviews.description_id = drafts.description_id and {{ fivetran_lineage.often("reviews.newness = 1") }}
    left join {{ fivetran_lineage.store_table('suggestions') }} as suggestions
        on suggestions.subject_id = subjects.subject_id and suggestions.kind = subjects.kind
        and suggestions.lineage_hash = subjects.lineage_hash
    where {{ fivetran_lineage.often("drafts.newness = 1") }}
),

documented as (
    select table_id as subject_id, 'table' as kind, description
    from {{ fivetran_lineage.store_table('graph_tables') }} as graph_tables
    where description is not null and kind not in ('test', 'exposure', 'metric')

    union all

    select column_id, 'column', description
    from {{ fivetran_lineage.store_table('graph_columns') }} as graph_columns
    where description is not null

    union all

    select column_id, 'glossary_term', glossary_term
    from {{ fivetran_lineage.store_table('graph_columns') }} as graph_columns
    where glossary_term is not null
),

own as (
    select
        description_id,
        subject_id,
        kind,
        text,
        status,
        author,
        case when status = 'stale' and suggestion <> text then suggestion end as suggestion,
        flag,
        created_at,
        reviewer,
        decided_at,
        note
    from drafted

    union all

    select
        'e' || substr({{ dbt.hash('subject_id || kind') }}, 1, 12),
        subject_id,
        kind,
        description,
        'documented',
        'existing docs',
        null,
        null,
        null,
        null,
        null,
        null
    from documented
)

select own.*, cast(null as {{ dbt.type_string() }}) as inherited_from
from own

union all

select
    'i' || substr({{ dbt.hash('heirs.subject_id || own.description_id || own.text') }}, 1, 12),
    heirs.subject_id,
    own.kind,
    own.text,
    own.status,
    own.author,
    own.suggestion,
    own.flag,
    own.created_at,
    own.reviewer,
    own.decided_at,
    own.note,
    heirs.source_id
from {{ fivetran_lineage.store_table('inherited_texts') }} as heirs
inner join own
    on own.subject_id = heirs.source_id and own.kind = heirs.kind
