-- depends_on: {{ ref('int_fivetran_lineage__store') }}

select
    job_id,
    status,
    ended_at
from {{ fivetran_lineage.store_table('job_runs') }} as job_runs
