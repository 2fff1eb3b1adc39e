{#
    To leave few relations in a user's warehouse, several ephemeral models are stored in one table.
    Each is a part of it, and the column `part` says whose a row is.
    {table: {part: columns}}, with both named as after `int_fivetran_lineage__`.
#}
{% macro parts() %}
    {{ return({
        'account': {
            'connections': [
                'connection_id', 'connection_name', 'source_system', 'destination_id', 'connection_state',
                'is_paused', 'sync_minutes', 'read_at'
            ],
            'destinations': ['destination_id', 'database_name', 'placed_by'],
            'config_changes': [
                'connection_id', 'logged_at', 'object_kind', 'setting', 'is_on',
                'source_schema', 'source_table', 'source_column'
            ],
            'landed_tables': [
                'destination_table_id', 'source_table_id', 'connection_id', 'connection_name', 'source_system',
                'is_connection_deleted', 'source_schema', 'source_table',
                'destination_id', 'destination_database', 'destination_schema', 'destination_table',
                'link_status', 'from_id', 'to_id', 'is_superseded'
            ]
        },
        'activity': {
            'platform_changes': [
                'change_id', 'connection_id', 'connection_name', 'detected_at', 'change_type', 'subject_id',
                'source_schema', 'source_table', 'source_column',
                'destination_schema', 'destination_table', 'destination_column',
                'data_type', 'detail', 'reported_by', 'evidence', 'changed_by', 'changed_by_id', 'changed_via'
            ],
            'table_costs': [
                'month', 'destination_id', 'connection_id', 'connection_name', 'source_system',
                'schema_name', 'table_name', 'paid_mar', 'free_mar', 'estimated_spend', 'estimated_credits'
            ],
            'table_days': [
                'connection_id', 'schema_name', 'table_name', 'sync_day', 'rows_modified', 'longest_write_seconds'
            ],
            'log_problems': [
                'connection_id', 'sync_id', 'event_name', 'problem_type', 'message', 'logged_at', 'times'
            ]
        }
    }) }}
{% endmacro %}


{# The query of a table of parts. #}
{% macro union_parts(table) %}
    {%- set types = {
        'is_paused': 'boolean', 'is_on': 'boolean', 'is_connection_deleted': 'boolean', 'is_superseded': 'boolean',
        'read_at': 'timestamp', 'logged_at': 'timestamp', 'detected_at': 'timestamp',
        'month': 'date', 'sync_day': 'date',
        'sync_minutes': 'bigint', 'paid_mar': 'bigint', 'free_mar': 'bigint', 'rows_modified': 'bigint',
        'longest_write_seconds': 'bigint', 'times': 'bigint',
        'estimated_spend': 'numeric(28, 6)', 'estimated_credits': 'numeric(28, 6)'
    } %}
    {%- set parts = fivetran_lineage.parts()[table] %}
    {%- set nulls = {} %}
    {%- for columns in parts.values() %}
        {%- for column in columns if column not in nulls %}
            {%- do nulls.update({column: fivetran_lineage.as_type('null', types.get(column, 'text'))}) %}
        {%- endfor %}
    {%- endfor %}

    {%- for name, columns in parts.items() %}
select
    cast('{{ name }}' as {{ fivetran_lineage.type_name('text') }}) as part
    {%- for column, typed_null in nulls.items() %},
    {{ column if column in columns else typed_null ~ ' as ' ~ column }}
    {%- endfor %}
from {{ ref('int_fivetran_lineage__' ~ name).render() }}
{{ 'union all' if not loop.last }}
    {%- endfor %}
{% endmacro %}


{# The stored rows of a part, as a subquery that needs an alias. A ref() would compute them again. #}
{% macro stored_part(name) %}
    {% for table, parts in fivetran_lineage.parts().items() if name in parts %}
        {% set relation = ref('int_fivetran_lineage__' ~ table).render() %}
        {{ return('(select ' ~ parts[name] | join(', ') ~ ' from ' ~ relation ~ " where part = '" ~ name ~ "')") }}
    {% endfor %}
{% endmacro %}
