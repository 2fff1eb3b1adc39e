-- depends_on: {{ ref('int_fivetran_lineage__store') }}

select subject_id, reason
from {{ fivetran_lineage.store_table('graph_gaps') }} as graph_gaps
