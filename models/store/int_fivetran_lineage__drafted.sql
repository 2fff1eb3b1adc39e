-- depends_on: {{ ref('int_fivetran_lineage__store') }}
{{ config(access='protected', materialized='ephemeral') }}

with drafts as (
    select
        *,
        row_number() over (partition by subject_id, kind order by version desc) as newness
    from ({{ fivetran_lineage.placed_drafts() }}) as placed
),

reviews as (
    {{ fivetran_lineage.standing_reviews() }}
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
        suggestions.text as fresh_text,
        case when reviews.decision is null then drafts.flag end as flag,
        drafts.created_at,
        reviews.reviewer,
        reviews.decided_at,
        reviews.note,
        coalesce(drafts.twin_key, drafts.description_id) as twin_key
    from drafts
    -- A text leaves with its column, and comes back with it, decision and all.
    inner join {{ fivetran_lineage.store_table('subjects') }} as subjects
        on subjects.subject_id = drafts.subject_id and subjects.kind = drafts.kind
    left join reviews
        on reviews.description_id = drafts.description_id
    left join {{ fivetran_lineage.store_table('suggestions') }} as suggestions
        on suggestions.subject_id = subjects.subject_id and suggestions.kind = subjects.kind
        and suggestions.lineage_hash = subjects.lineage_hash
    where {{ fivetran_lineage.often("drafts.newness = 1") }}
)

select drafted.*, case when status = 'stale' and fresh_text <> text then fresh_text end as suggestion
from drafted
