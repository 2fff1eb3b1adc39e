{# Reading JSON that may have any shape. Nothing here raises an error: a misfit gives null. #}

{% macro try_json(text) %}
    {{ return(adapter.dispatch('try_json', 'fivetran_lineage')(text)) }}
{% endmacro %}

{% macro default__try_json(text) -%}
    try_cast({{ text }} as json)
{%- endmacro %}

{% macro snowflake__try_json(text) -%}
    try_parse_json({{ text }})
{%- endmacro %}

{#
    Postgres before 16 cannot try a cast, so the grammar is checked first. Strings become \x01 and
    other scalars \x02; then the innermost arrays and objects fold into \x02 until nothing changes.
    Valid JSON ends as one mark. The patterns also refuse what jsonb does: \u0000, half of a
    surrogate pair, and a huge exponent.
#}
{% macro postgres__try_json(text) -%}
    {%- set hex = '[0-9a-fA-F]' -%}
    {%- set string -%}
        "(?:[^"\\\x01-\x1f]|\\["\\/bfnrt]|\\u(?!0000|[dD][89a-fA-F]){{ hex }}{4}|\\u[dD][89abAB]{{ hex }}{2}\\u[dD][c-fC-F]{{ hex }}{2})*"
    {%- endset -%}
    {%- set scalar = 'true|false|null|-?(?:0|[1-9][0-9]*)(?:[.][0-9]+)?(?:[eE][-+]?[0-9]{1,3})?' -%}
    {%- set container -%}
        \[(?:[\x01\x02](?:,[\x01\x02])*)?\]|\{(?:\x01:[\x01\x02](?:,\x01:[\x01\x02])*)?\}
    {%- endset -%}
    case when {{ text }} !~ '[\x01\x02]' and exists (
        with recursive folded (marks) as (
            select regexp_replace(
                regexp_replace(regexp_replace({{ text }}, '{{ string }}', chr(1), 'g'), '{{ scalar }}', chr(2), 'g'),
                '[ \t\n\r]+', '', 'g'
            )
            union
            select regexp_replace(marks, '{{ container }}', chr(2), 'g') from folded
        )
        select 1 from folded where marks in (chr(1), chr(2))
    ) then cast({{ text }} as jsonb) end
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

{% macro snowflake__json_field(json, key) -%}
    {{ json }}['{{ key }}']
{%- endmacro %}


{# A string, number or boolean as text. Null for an array or object, which could hold anything. #}
{% macro json_scalar(json) %}
    {{ return(adapter.dispatch('json_scalar', 'fivetran_lineage')(json)) }}
{% endmacro %}

{% macro default__json_scalar(json) -%}
    case when json_type({{ json }}) not in ('ARRAY', 'OBJECT') then nullif({{ json }} ->> '$', '') end
{%- endmacro %}

{% macro postgres__json_scalar(json) -%}
    case when jsonb_typeof({{ json }}) not in ('array', 'object') then nullif({{ json }} #>> '{}', '') end
{%- endmacro %}

{% macro snowflake__json_scalar(json) -%}
    case when typeof({{ json }}) not in ('ARRAY', 'OBJECT') then nullif(cast({{ json }} as text), '') end
{%- endmacro %}


{# The text under the first of `keys` that has any. #}
{% macro json_text(json, keys) %}
    {% set texts = [] %}
    {% for key in keys %}
        {% do texts.append(fivetran_lineage.json_scalar(fivetran_lineage.json_field(json, [key]))) %}
    {% endfor %}
    {{ return(texts[0] if texts | length == 1 else 'coalesce(' ~ texts | join(', ') ~ ')') }}
{% endmacro %}


{# Follows a table in FROM: a row per element as `<alias>.value`, or one null row if there is none. #}
{% macro join_json_elements(json, alias) %}
    {{ return(adapter.dispatch('join_json_elements', 'fivetran_lineage')(json, alias)) }}
{% endmacro %}

{% macro default__join_json_elements(json, alias) -%}
    left join unnest(json_extract({{ json }}, '$[*]')) as {{ alias }} (value) on true
{%- endmacro %}

{% macro postgres__join_json_elements(json, alias) -%}
    left join lateral jsonb_array_elements(
        case when jsonb_typeof({{ json }}) = 'array' then {{ json }} end
    ) as {{ alias }} (value) on true
{%- endmacro %}

{% macro snowflake__join_json_elements(json, alias) -%}
    , lateral flatten(input => case when is_array({{ json }}) then {{ json }} end, outer => true) as {{ alias }}
{%- endmacro %}
