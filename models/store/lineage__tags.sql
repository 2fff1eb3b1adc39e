-- depends_on: {{ ref('int_fivetran_lineage__store') }}

select subject_id, tag_name, tag_value
from {{ fivetran_lineage.store_table('tags') }} as tags
