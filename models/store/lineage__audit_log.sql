-- depends_on: {{ ref('int_fivetran_lineage__store') }}

select
    entry_number,
    logged_at,
    event,
    actor,
    subject_ids,
    detail,
    model,
    prompt_version,
    prompt,
    reply,
    input_tokens,
    output_tokens,
    previous_hash,
    entry_hash
from {{ fivetran_lineage.store_table('audit_log') }} as audit_log
