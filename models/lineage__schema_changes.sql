-- depends_on: {{ ref('int_fivetran_lineage__store') }}

{%- set columns %}
    change_id, connection_id, connection_name, detected_at, change_type, subject_id,
    source_schema, source_table, source_column,
    destination_schema, destination_table, destination_column, data_type, detail, evidence
{%- endset %}

select {{ columns }}, reported_by
from {{ fivetran_lineage.stored_part('platform_changes') }} as platform_changes

union all

-- What `lineage sync` found for itself, unless Fivetran reported the same at about that time.
select {{ columns }}, 'sync'
from {{ fivetran_lineage.store_table('drift') }} as drift
where not exists (
    select 1
    from {{ fivetran_lineage.stored_part('platform_changes') }} as reported
    where reported.subject_id = drift.subject_id
        and reported.change_type = drift.change_type
        and reported.detected_at
            between drift.detected_at - interval '7 days' and drift.detected_at + interval '1 day'
)
