-- depends_on: {{ ref('int_fivetran_lineage__store') }}

select
    known.column_id,
    known.table_id,
    known.name as column_name,
    parent.kind as table_kind,
    known.data_type,
    known.status,
    texts.text as description,
    terms.text as glossary_term,
    parent.owner,
    used.read_count,
    used.last_read_at,
    case
        -- A store that an earlier release wrote has no unused columns, because none were judged.
        when (
            select count(*) from {{ fivetran_lineage.store_table('table_hashes') }} as hashes where step = 'uses'
        ) = 0 then null
        when unused.column_id is null then true
        when unused.is_certain then false
    end as is_used
from {{ fivetran_lineage.store_table('graph_columns') }} as known
inner join {{ fivetran_lineage.store_table('graph_tables') }} as parent
    on parent.table_id = known.table_id
left join {{ fivetran_lineage.store_table('column_usage') }} as used
    on used.column_id = known.column_id
left join {{ fivetran_lineage.store_table('unused_columns') }} as unused
    on unused.column_id = known.column_id
left join {{ ref('lineage__descriptions').render() }} as texts
    on
        texts.subject_id = known.column_id
        -- An inherited text is a person's. Only writing it back awaits a decision.
        and {{ fivetran_lineage.often(
            "texts.kind = 'column' and (texts.status in ('approved', 'documented')"
            ~ " or (texts.status = 'pending' and texts.author = 'inherited'))"
        ) }}
left join {{ ref('lineage__descriptions').render() }} as terms
    on
        terms.subject_id = known.column_id
        and {{ fivetran_lineage.often("terms.kind = 'glossary_term' and terms.status in ('approved', 'documented')") }}
