-- depends_on: {{ ref('int_fivetran_lineage__store') }}

{%- set columns %}
    change_id, connection_id, connection_name, detected_at, change_type, subject_id,
    source_schema, source_table, source_column,
    destination_schema, destination_table, destination_column, data_type, detail, evidence
{%- endset %}
{%- set nobody = fivetran_lineage.as_type('null') %}

select {{ columns }}, reported_by, changed_by, changed_by_id, changed_via
from {{ fivetran_lineage.stored_part('platform_changes') }} as platform_changes

union all

-- What `lineage sync` found for itself, unless Fivetran reported the same at about that time.
select {{ columns }}, 'sync', {{ nobody }}, {{ nobody }}, {{ nobody }}
from {{ fivetran_lineage.store_table('drift') }} as drift
left join (
    select subject_id as reported_id, change_type as reported_type, detected_at as reported_at
    from {{ fivetran_lineage.stored_part('platform_changes') }} as platform_changes
) as reported
    on reported.reported_id = drift.subject_id
    and reported.reported_type = drift.change_type
    and reported.reported_at >= {{ fivetran_lineage.hours_later('drift.detected_at', -7 * 24) }}
    and reported.reported_at <= {{ fivetran_lineage.hours_later('drift.detected_at', 24) }}
where reported.reported_id is null
