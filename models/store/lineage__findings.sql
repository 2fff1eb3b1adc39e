-- depends_on: {{ ref('int_fivetran_lineage__store') }}

select
    finding_id,
    rule,
    subject_id,
    exposure_id,
    status,
    message,
    path,
    fix,
    masking_sql,
    owner,
    waiver_reason,
    waiver_expires
from {{ fivetran_lineage.store_table('findings') }} as findings
