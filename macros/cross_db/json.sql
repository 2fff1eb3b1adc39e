{# Reading JSON that may have any shape. Nothing here raises an error: a misfit gives null. #}

{% macro try_json(text) %}
    {{ return(adapter.dispatch('try_json', 'fivetran_lineage')(text)) }}
{% endmacro %}

{% macro default__try_json(text) -%}
    try_cast({{ text }} as json)
{%- endmacro %}


{# The value under the first of `keys` that an object has. #}
{% macro json_field(json, keys) %}
    {% set field = adapter.dispatch('json_field', 'fivetran_lineage') %}
    {% set fields = [] %}
    {% for key in keys %}
        {% do fields.append(field(json, key)) %}
    {% endfor %}
    {{ return(fields[0] if fields | length == 1 else 'coalesce(' ~ fields | join(', ') ~ ')') }}
{% endmacro %}

{% macro default__json_field(json, key) -%}
    ({{ json }} -> '{{ key }}')
{%- endmacro %}


{# A string, number or boolean as text. Null for an array or object, which could hold anything. #}
{% macro json_scalar(json) %}
    {{ return(adapter.dispatch('json_scalar', 'fivetran_lineage')(json)) }}
{% endmacro %}

{% macro default__json_scalar(json) -%}
    case when json_type({{ json }}) not in ('ARRAY', 'OBJECT') then nullif({{ json }} ->> '$', '') end
{%- endmacro %}


{# The text under the first of `keys` that has any. #}
{% macro json_text(json, keys) %}
    {% set texts = [] %}
    {% for key in keys %}
        {% do texts.append(fivetran_lineage.json_scalar(fivetran_lineage.json_field(json, [key]))) %}
    {% endfor %}
    {{ return(texts[0] if texts | length == 1 else 'coalesce(' ~ texts | join(', ') ~ ')') }}
{% endmacro %}


{# What a text says if it is JSON for a string, in which case it begins with a quote. #}
{% macro json_string(text) %}
    {{ return(adapter.dispatch('json_string', 'fivetran_lineage')(text)) }}
{% endmacro %}

{% macro default__json_string(text) -%}
    {{ fivetran_lineage.json_scalar(fivetran_lineage.try_json(text)) }}
{%- endmacro %}


{# A query: each row of `relation` with each `element` of the array in `column`, or once with null if there is none. #}
{% macro json_elements(relation, column) %}
    {{ return(adapter.dispatch('json_elements', 'fivetran_lineage')(relation, column)) }}
{% endmacro %}

{% macro default__json_elements(relation, column) -%}
    select holders.*, elements.value as element
    from {{ relation }} as holders
    left join unnest(json_extract(holders.{{ column }}, '$[*]')) as elements (value) on true
{%- endmacro %}
