{% macro databricks__type_name(type) %}
    {{ return({'text': 'string', 'timestamp': 'timestamp_ntz', 'double precision': 'double'}.get(type, type)) }}
{% endmacro %}


{# Its own cast refuses `12.0`. #}
{% macro databricks__try_bigint(text) -%}
    try_cast(regexp_extract({{ text }}, '^(-?[0-9]{1,18})(?:[.]0*)?$', 1) as bigint)
{%- endmacro %}


{# By way of the session's time zone, the hour that its clocks repeat would come out wrong. #}
{% macro databricks__to_utc(timestamp) -%}
    (timestamp_ntz '1970-01-01 00:00:00' + unix_micros({{ timestamp }}) * interval '0.000001' second)
{%- endmacro %}


{# `timestampdiff` would read both in the session's time zone, whose clocks may skip an hour. #}
{% macro databricks__seconds_between(start, end) -%}
    {%- set epoch = "timestamp_ntz '1970-01-01 00:00:00'" -%}
    (cast({{ end }} - {{ epoch }} as bigint) - cast({{ start }} - {{ epoch }} as bigint))
{%- endmacro %}


{% macro databricks__variant_to_text(variant) -%}
    to_json({{ variant }})
{%- endmacro %}


{% macro databricks__try_json(text) -%}
    try_parse_json({{ text }})
{%- endmacro %}

{% macro databricks__json_field(json, key) -%}
    try_variant_get({{ json }}, '$.{{ key }}', 'variant')
{%- endmacro %}

{% macro databricks__json_scalar(json) -%}
    case when left(to_json({{ json }}), 1) not in ('[', '{') then nullif(cast({{ json }} as string), '') end
{%- endmacro %}

{% macro databricks__json_elements(relation, column) -%}
    select holders.*, explode_outer(try_cast(holders.{{ column }} as array<variant>)) as element
    from {{ relation }} as holders
{%- endmacro %}


{# A request holds one statement. #}
{% macro databricks__run_statements(statements) %}
    {% for statement in statements %}
        {% do run_query(statement) %}
    {% endfor %}
    {{ return('') }}
{% endmacro %}


{# A new table gets the feature that such a column needs, but an existing one has to be given it. #}
{% macro databricks__add_columns(relation, columns) %}
    {% set alter, listed = 'alter table ' ~ relation, columns | join(', ') %}
    {% set feature = [alter ~ " set tblproperties ('delta.feature.timestampNtz' = 'supported')"] %}
    {{ return((feature if 'timestamp_ntz' in listed else []) + [alter ~ ' add columns (' ~ listed ~ ')']) }}
{% endmacro %}


{# Names are stored in lower case. A bare column lets the warehouse read only what is asked for. #}
{% macro databricks__columns_in_schemas(database, schemas) %}
    {% if database | lower == 'hive_metastore' %}
        {% set lack = 'fivetran_lineage: hive_metastore has no information schema, so ' %}
        {% if target.database | lower == 'hive_metastore' %}
            {% do exceptions.raise_compiler_error(lack ~ "set the target's `catalog` to one in Unity Catalog.") %}
        {% endif %}
        {% do log(lack ~ 'the package cannot see the tables in ' ~ schemas | join(', ') ~ '.', info=true) %}
        {{ return(none) }}
    {% endif %}
    select table_catalog, table_schema, table_name, column_name, full_data_type as data_type
    from system.information_schema.columns
    where table_catalog = {{ fivetran_lineage.text_literal(database | lower) }}
        and table_schema in ({{ fivetran_lineage.text_literals(schemas | map('lower') | list) }})
{% endmacro %}


{% macro databricks__describe_relation_sql(database, schema, name) %}
    {% set literal = fivetran_lineage.text_literal %}
    select
        case
            when t.table_type in ('VIEW', 'METRIC_VIEW') then 'view'
            when t.table_type = 'MATERIALIZED_VIEW' then 'materialized view'
            when t.table_type = 'STREAMING_TABLE' then 'streaming table'
            else 'table'
        end as kind,
        t.comment as table_comment, c.column_name, c.comment
    from system.information_schema.tables as t
    cross join system.information_schema.columns as c
    where t.table_catalog = {{ literal(database) }} and c.table_catalog = {{ literal(database) }}
        and t.table_schema = {{ literal(schema) }} and c.table_schema = {{ literal(schema) }}
        and t.table_name = {{ literal(name) }} and c.table_name = {{ literal(name) }}
{% endmacro %}


{# The same statements as enrich/fivetran_lineage/warehouses/databricks/ sends. #}
{% macro databricks__write_comments(built, comments) %}
    {% set relation, clauses = fivetran_lineage.quoted_path(built.parts), [] %}
    {% for column, text in comments.items() %}
        {% set literal = fivetran_lineage.text_literal(text) %}
        {% if column is none %}
            {% do run_query('comment on table ' ~ relation ~ ' is ' ~ literal) %}
        {% elif built.kind == 'table' %}
            {% do clauses.append(fivetran_lineage.quoted_name(column) ~ ' comment ' ~ literal) %}
        {% else %}
            {% do run_query('comment on column ' ~ relation ~ '.' ~ fivetran_lineage.quoted_name(column) ~ ' is ' ~ literal) %}
        {% endif %}
    {% endfor %}
    {# A character takes four bytes at most, and a statement may have 16 MiB. #}
    {% for batch in clauses | batch(1000 if clauses | join | length < 4000000 else 30) %}
        {% do run_query('alter table ' ~ relation ~ ' alter column ' ~ batch | join(', ')) %}
    {% endfor %}
{% endmacro %}


{# Sets each wanted tag that has no value yet. `databricks_tags` has set its own by now. #}
{% macro databricks__restore_tags(built, ids, wanted) %}
    {% set literal = fivetran_lineage.text_literal %}
    {% set is_here -%}
        catalog_name = {{ literal(built.parts[0]) }} and schema_name = {{ literal(built.parts[1]) }}
        and table_name = {{ literal(built.parts[2]) }}
    {%- endset %}
    {% set query %}
        select lower(column_name) as column_name, tag_name from system.information_schema.column_tags where {{ is_here }}
        union all
        select '', tag_name from system.information_schema.table_tags where {{ is_here }}
    {% endset %}
    {% set present = {} %}
    {% for column, name in run_query(query).rows %}
        {% do present.update({(column or '', name): true}) %}
    {% endfor %}

    {% set of_personal_data, others = [], [] %}
    {% for column, id in ids.items() %}
        {% set tags, pairs = wanted.get(id, {}), [] %}
        {% for name, value in tags | dictsort if ((column or '') | lower, name) not in present %}
            {% do pairs.append(literal(name) ~ ' = ' ~ literal(value)) %}
        {% endfor %}
        {% if pairs %}
            {# ALTER VIEW has no clause for a column, but ALTER TABLE takes a view's. #}
            {% set kind = 'table' if column is not none and built.kind == 'view' else built.kind %}
            {% set clause = '' if column is none else ' alter column ' ~ fivetran_lineage.quoted_name(column) %}
            {% do (of_personal_data if 'pii_handling' in tags else others).append(
                'alter ' ~ kind ~ ' ' ~ fivetran_lineage.quoted_path(built.parts) ~ clause ~ ' set tags (' ~ pairs | join(', ') ~ ')'
            ) %}
        {% endif %}
    {% endfor %}
    {% do fivetran_lineage.run_statements(of_personal_data + others) %}
{% endmacro %}
