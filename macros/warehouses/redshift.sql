{# Redshift would inherit Postgres's variant of each of these. #}

{# Its `text` holds 256 bytes. #}
{% macro redshift__type_name(type) %}
    {{ return('varchar(65535)' if type == 'text' else type) }}
{% endmacro %}


{% macro redshift__try_bigint(text) -%}
    cast(case when {{ text }} ~ '^-?[0-9]{1,18}([.]0*)?$' then split_part({{ text }}, '.', 1) end as bigint)
{%- endmacro %}


{# A longer one would fail the query. #}
{% macro redshift__variant_to_text(variant) -%}
    case when json_size({{ variant }}) <= 65535 then json_serialize({{ variant }}) end
{%- endmacro %}


{% macro redshift__hours_later(timestamp, hours) -%}
    dateadd(hour, {{ hours }}, {{ timestamp }})
{%- endmacro %}


{# It maps one letter at a time, and so misses the dotted I and the sigma that ends a word. #}
{% macro redshift__lower_case(text) -%}
    {%- set no_letter = '[:space:][:punct:][:digit:]' -%}
    lower(regexp_replace(replace({{ text }}, 'İ', 'i̇'), '([^{{ no_letter }}])Σ([{{ no_letter }}]|$)', '\\1ς\\2'))
{%- endmacro %}


{% macro redshift__first_rows(relation, key, order_by) -%}
    select * from (
        select *, row_number() over (partition by {{ key }} order by {{ order_by }}) as place_in_key
        from {{ relation }}
    ) as placed
    where place_in_key = 1
{%- endmacro %}


{% macro redshift__select_values(columns, rows) -%}
    {%- for row in rows %}
    select {{ row[1:-1] }}{{ ' union all' if not loop.last }}
    {%- endfor %}
{%- endmacro %}


{#
    JSON stays text, since SUPER cannot tell `columnName` from `columnname` under default settings.
    These functions give a string without its quotes.
#}
{% macro redshift__try_json(text) -%}
    case when is_valid_json({{ text }}) or is_valid_json_array({{ text }}) then {{ text }} end
{%- endmacro %}

{% macro redshift__json_field(json, key) -%}
    nullif(json_extract_path_text({{ json }}, '{{ key }}', true), '')
{%- endmacro %}

{% macro redshift__json_scalar(json) -%}
    case
        when left({{ json }}, 1) = '{' and is_valid_json({{ json }}) then null
        when left({{ json }}, 1) = '[' and is_valid_json_array({{ json }}) then null
        else nullif({{ json }}, '')
    end
{%- endmacro %}

{% macro redshift__json_string(text) -%}
    nullif(json_extract_array_element_text('[' || left({{ text }}, 65000) || ']', 0, true), '')
{%- endmacro %}

{# A value of 65,535 bytes holds at most 4 ** 7 names. #}
{% macro redshift__json_elements(relation, column) -%}
    select holders.*, json_extract_array_element_text(holders.{{ column }}, places.place, true) as element
    from {{ relation }} as holders
    left join (
        select place from (
            select {% for power in range(7) %}{{ 4 ** power }} * digit_{{ power }}.digit{{ ' + ' if not loop.last }}{% endfor %} as place
            from {% for power in range(7) %}
                {{ 'cross join ' if not loop.first }}(select 0 as digit union all select 1 union all select 2 union all select 3) as digit_{{ power }}
            {%- endfor %}
        ) as numbers
        where place < (select max(json_array_length({{ column }}, true)) from {{ relation }} as longest)
    ) as places on places.place < json_array_length(holders.{{ column }}, true)
{%- endmacro %}


{# The information schema lacks late-binding views, external tables and the other databases. #}
{% macro redshift__columns_in_schemas(database, schemas) %}
    {% set names = fivetran_lineage.text_literals(schemas | map('lower') | list) %}
    {% if database | lower == target.database | lower %}
        select table_catalog, table_schema, table_name, column_name, data_type
        from svv_columns
        where lower(table_schema) in ({{ names }})
    {% else %}
        select database_name as table_catalog, schema_name as table_schema, table_name, column_name, data_type
        from svv_all_columns
        where lower(database_name) = {{ fivetran_lineage.text_literal(database | lower) }} and lower(schema_name) in ({{ names }})
    {% endif %}
{% endmacro %}


{# A late-binding view has no row in pg_attribute, and its columns take no comment. #}
{% macro redshift__describe_relation_sql(database, schema, name) %}
    select
        case c.relkind when 'v' then 'view' else 'table' end as kind,
        of_table.description as table_comment, a.attname, of_column.description as column_comment
    from pg_class as c
    join pg_namespace as n on n.oid = c.relnamespace
    left join pg_attribute as a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
    left join pg_description as of_table on of_table.objoid = c.oid and of_table.objsubid = 0
    left join pg_description as of_column on of_column.objoid = c.oid and of_column.objsubid = a.attnum
    where n.nspname = {{ fivetran_lineage.text_literal(schema) }} and c.relname = {{ fivetran_lineage.text_literal(name) }}
        and current_database() = {{ fivetran_lineage.text_literal(database) }}
{% endmacro %}
