-- depends_on: {{ ref('int_fivetran_lineage__store') }}

with drafted as (
    select * from {{ ref('int_fivetran_lineage__drafted').render() }}
),

documented as (
    select table_id as subject_id, 'table' as kind, description, 'existing docs' as author
    from {{ fivetran_lineage.store_table('graph_tables') }} as graph_tables
    where description is not null and kind not in ('test', 'exposure', 'metric')

    union all

    select column_id, 'column', description, 'existing docs'
    from {{ fivetran_lineage.store_table('graph_columns') }} as graph_columns
    where description is not null

    union all

    select column_id, 'glossary_term', glossary_term, 'existing docs'
    from {{ fivetran_lineage.store_table('graph_columns') }} as graph_columns
    where glossary_term is not null

    union all

    select subject_id, 'column', {{ fivetran_lineage.built_in_description('source_id') }}, 'built in'
    from {{ fivetran_lineage.store_table('inherited_texts') }} as inherited_texts
    where kind = 'built_in'
),

own as (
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
        reviewer,
        decided_at,
        note
    from drafted

    union all

    select
        'e' || substring({{ fivetran_lineage.md5('subject_id || kind') }}, 1, 12),
        subject_id,
        kind,
        description,
        'documented',
        author,
        null,
        null,
        null,
        null,
        null,
        null
    from documented
)

select own.*, {{ fivetran_lineage.as_type('null') }} as inherited_from
from own

union all

select
    'i' || substring({{ fivetran_lineage.md5('heirs.subject_id || own.description_id || own.text') }}, 1, 12),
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
