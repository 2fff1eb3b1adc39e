{# A query for the first row of `relation` per `key`, in the given order. All three are SQL. #}
{% macro first_rows(relation, key, order_by) %}
    {{ return(adapter.dispatch('first_rows', 'fivetran_lineage')(relation, key, order_by)) }}
{% endmacro %}

{% macro default__first_rows(relation, key, order_by) -%}
    select * from {{ relation }}
    qualify row_number() over (partition by {{ key }} order by {{ order_by }}) = 1
{%- endmacro %}


{# BigQuery insists on the second word, and Redshift refuses it. #}
{% macro union_distinct() %}
    {{ return('union distinct' if target.type == 'bigquery' else 'union') }}
{% endmacro %}


{# A query for rows of text literals, each of which is written as `('a', null)`. #}
{% macro select_values(columns, rows) %}
    {{ return(adapter.dispatch('select_values', 'fivetran_lineage')(columns, rows)) }}
{% endmacro %}

{% macro default__select_values(columns, rows) -%}
    select {% for column in columns %}{{ fivetran_lineage.as_type(column) }}{{ ', ' if not loop.last }}{% endfor %}
    from (values {{ rows | join(',\n') }}) as batch ({{ columns | join(', ') }})
{%- endmacro %}


{# For a hook that has several statements. It returns what the hook is still to run. #}
{% macro run_statements(statements) %}
    {{ return(adapter.dispatch('run_statements', 'fivetran_lineage')(statements)) }}
{% endmacro %}

{% macro default__run_statements(statements) %}
    {{ return(statements | join(';\n')) }}
{% endmacro %}
