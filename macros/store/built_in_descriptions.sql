{# SQL for the text of one of Fivetran's or dbt's own columns. graph/inheritance.py has the same names. #}
{% macro built_in_description(name) %}
    {%- set texts = {
        '_fivetran_synced': 'When Fivetran last synced the row, in UTC.',
        '_fivetran_deleted': 'True if the row was deleted at the source.',
        '_fivetran_id': 'A key that Fivetran makes for a table that has none.',
        '_fivetran_index': 'The order of updates, in a table that has no key.',
        '_fivetran_start': "When this version of the row began, in Fivetran's history mode.",
        '_fivetran_end': "When this version of the row ended, in Fivetran's history mode.",
        '_fivetran_active': "True for the current version of the row, in Fivetran's history mode.",
        'dbt_scd_id': 'A key that dbt makes for each version of a row in a snapshot.',
        'dbt_updated_at': "When the source row had last changed, as dbt's snapshot saw it.",
        'dbt_valid_from': "When this version of the row began, in dbt's snapshot.",
        'dbt_valid_to': "When this version of the row ended, in dbt's snapshot.",
        'dbt_is_deleted': "Whether this version marks a row that was deleted, in dbt's snapshot."
    } -%}
    case {{ name }}
    {%- for column, text in texts.items() %}
            when '{{ column }}' then {{ fivetran_lineage.text_literal(text) }}
    {%- endfor %}
        end
{%- endmacro %}
