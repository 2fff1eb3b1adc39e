-- depends_on: {{ ref('int_fivetran_lineage__store') }}

select
    changes.change_id,
    changes.detected_at,
    changes.change_type,
    changes.subject_id,
    impacts.affected_id,
    impacts.kind,
    impacts.effect,
    impacts.hops,
    impacts.reason,
    impacts.owner
from {{ ref('lineage__schema_changes').render() }} as changes
inner join {{ fivetran_lineage.store_table('change_impacts') }} as impacts
    on impacts.change_key = changes.subject_id || ' ' || changes.change_type
where impacts.kind <> 'nothing'
