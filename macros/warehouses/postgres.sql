{# Redshift inherits each of these that redshift.sql does not replace. #}

{% macro postgres__try_bigint(text) -%}
    cast(substring({{ text }} from '^(-?[0-9]{1,18})(?:[.]0*)?$') as bigint)
{%- endmacro %}


{# It maps one letter at a time, and so misses the dotted I and the sigma that ends a word. #}
{% macro postgres__lower_case(text) -%}
    lower(regexp_replace(replace({{ text }}, 'İ', U&'i\0307'), '([[:alpha:]])Σ(?![[:alpha:]])', '\1ς', 'g'))
{%- endmacro %}


{# Postgres expects `row_number = 1` to keep one row in 200, and then plans nested loops. #}
{% macro postgres__first_rows(relation, key, order_by) -%}
    select distinct on ({{ key }}) * from {{ relation }}
    order by {{ key }}, {{ order_by }}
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


{% macro postgres__json_scalar(json) -%}
    case when jsonb_typeof({{ json }}) not in ('array', 'object') then nullif({{ json }} #>> '{}', '') end
{%- endmacro %}


{% macro postgres__json_elements(relation, column) -%}
    select holders.*, elements.value as element
    from {{ relation }} as holders
    left join lateral jsonb_array_elements(
        case when jsonb_typeof(holders.{{ column }}) = 'array' then holders.{{ column }} end
    ) as elements (value) on true
{%- endmacro %}


{% macro postgres__describe_relation_sql(database, schema, name) %}
    select
        case c.relkind when 'v' then 'view' when 'm' then 'materialized view' else 'table' end as kind,
        obj_description(c.oid, 'pg_class'), a.attname, col_description(c.oid, a.attnum)
    from pg_class as c
    join pg_attribute as a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
    where c.oid = to_regclass({{ fivetran_lineage.text_literal(fivetran_lineage.quoted_path([schema, name])) }})
{% endmacro %}
