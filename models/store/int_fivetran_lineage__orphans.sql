-- depends_on: {{ ref('int_fivetran_lineage__store') }}
{{ config(access='protected', materialized='ephemeral') }}

with reviews as (
    {{ fivetran_lineage.standing_reviews() }}
),

decided as (
    select
        drafts.description_id,
        drafts.subject_id,
        drafts.kind,
        coalesce(reviews.edited_text, drafts.text) as text,
        case when reviews.edited_text is null then drafts.author else 'steward' end as author,
        reviews.decision,
        reviews.decided_at,
        drafts.flag,
        drafts.created_at,
        row_number() over (partition by drafts.subject_id, drafts.kind order by drafts.version desc) as newness
    from ({{ fivetran_lineage.placed_drafts() }}) as drafts
    inner join reviews
        on reviews.description_id = drafts.description_id
),

remarks as (
    select * from {{ fivetran_lineage.store_table('remarks') }} as remarks where withdrawn_at is null
),

decisions as (
    select description_id, subject_id, kind, text, author, decision, decided_at, created_at
    from decided
    -- A mark that was left on an old table has followed the data too, and ends with that table.
    where {{ fivetran_lineage.often("newness = 1") }} and coalesce(flag, '') <> 'left behind'

    union all

    select
        row_id,
        to_id,
        case action when 'note' then 'note' when 'add' then 'manual_edge' else 'suppressed_edge' end,
        reason,
        'steward',
        'approve',
        created_at,
        created_at
    from remarks

    union all

    select
        row_id,
        from_id,
        case action when 'add' then 'manual_edge' else 'suppressed_edge' end,
        reason,
        'steward',
        'approve',
        created_at,
        created_at
    from remarks
    where from_id is not null
),

known as (
    select table_id as subject_id, kind in ('leftover', 'source', 'external') as may_be_gone
    from {{ fivetran_lineage.store_table('graph_tables') }} as graph_tables

    union all

    select graph_columns.column_id, graph_columns.status = 'gap' or graph_tables.kind in ('source', 'external')
    from {{ fivetran_lineage.store_table('graph_columns') }} as graph_columns
    left join {{ fivetran_lineage.store_table('graph_tables') }} as graph_tables
        on graph_tables.table_id = graph_columns.table_id
)

select
    decisions.description_id,
    decisions.subject_id,
    decisions.kind,
    decisions.text,
    decisions.author,
    decisions.decision,
    decisions.created_at,
    decisions.kind = 'pii_class' and decisions.decision = 'approve' and decisions.text <> 'none' as has_pii,
    heirs.heir_ids as likely_heirs
from decisions
left join known
    on known.subject_id = decisions.subject_id
left join {{ fivetran_lineage.store_table('former_ids') }} as former
    on former.subject_id = decisions.subject_id and former.moved_to is null
left join {{ fivetran_lineage.store_table('likely_heirs') }} as heirs
    on heirs.subject_id = decisions.subject_id
-- The graph keeps what dbt no longer makes while the warehouse has it, or a reader names it.
where known.subject_id is null or (known.may_be_gone and former.left_at > decisions.decided_at)
