-- depends_on: {{ ref('int_fivetran_lineage__store') }}

select
    pii.column_id,
    pii.pii_class,
    pii.pii_handling,
    pii.origin_id,
    case when texts.status <> 'rejected' then texts.text end as narrative,
    texts.status as narrative_status
from {{ fivetran_lineage.store_table('pii_columns') }} as pii
left join {{ ref('lineage__descriptions').render() }} as texts
    on texts.subject_id = pii.column_id and {{ fivetran_lineage.often("texts.kind = 'pii_narrative'") }}
