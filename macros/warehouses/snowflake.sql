{# An account can make `timestamp` mean one with a time zone. #}
{% macro snowflake__type_name(type) %}
    {{ return('timestamp_ntz' if type == 'timestamp' else type) }}
{% endmacro %}


{% macro snowflake__to_utc(timestamp) -%}
    cast(convert_timezone('UTC', {{ timestamp }}) as timestamp_ntz)
{%- endmacro %}


{% macro snowflake__try_json(text) -%}
    try_parse_json({{ text }})
{%- endmacro %}


{% macro snowflake__json_field(json, key) -%}
    {{ json }}['{{ key }}']
{%- endmacro %}


{% macro snowflake__json_scalar(json) -%}
    case when typeof({{ json }}) not in ('ARRAY', 'OBJECT') then nullif(cast({{ json }} as text), '') end
{%- endmacro %}


{% macro snowflake__json_elements(relation, column) -%}
    select holders.*, elements.value as element
    from {{ relation }} as holders,
        lateral flatten(input => case when is_array(holders.{{ column }}) then holders.{{ column }} end, outer => true) as elements
{%- endmacro %}


{# Snowflake's information schema is inside the database, so a missing database would be an error. #}
{% macro snowflake__columns_in_schemas(database, schemas) %}
    {% set found = [] %}
    {% for row in run_query('show terse databases like ' ~ fivetran_lineage.text_literal(database)) %}
        {% if row['name'] | lower == database | lower %}
            {% do found.append(row['name']) %}
        {% endif %}
    {% endfor %}
    {% if not found %}
        {{ return(none) }}
    {% endif %}
    {% set spelled = fivetran_lineage.quoted_name(database if database in found else found[0]) %}
    {% set spellings = schemas + schemas | map('upper') | list + schemas | map('lower') | list %}
    {# Exact names: by lower(), Snowflake would search the whole database, and refuse a large one. #}
    select table_catalog, table_schema, table_name, column_name, data_type
    from {{ spelled }}.information_schema.columns
    where table_schema in ({{ fivetran_lineage.text_literals(spellings) }})
{% endmacro %}


{% macro snowflake__describe_relation_sql(database, schema, name) %}
    {% set literal = fivetran_lineage.text_literal %}
    {% set views = fivetran_lineage.quoted_name(database) ~ '.information_schema' %}
    select
        case
            when t.is_dynamic = 'YES' then 'dynamic table'
            when t.is_iceberg = 'YES' then 'iceberg table'
            when t.table_type in ('VIEW', 'MATERIALIZED VIEW') then lower(t.table_type)
            else 'table'
        end as kind,
        t.comment as table_comment, c.column_name, c.comment
    from {{ views }}.tables as t
    cross join {{ views }}.columns as c
    where t.table_schema = {{ literal(schema) }} and t.table_name = {{ literal(name) }}
        and c.table_schema = {{ literal(schema) }} and c.table_name = {{ literal(name) }}
{% endmacro %}


{# From here on, the same statements as enrich/fivetran_lineage/warehouses/snowflake/sql.py, within the same limits. #}

{% macro snowflake__write_comments(built, comments) %}
    {% set literal = fivetran_lineage.text_literal %}
    {% if none in comments %}
        {% set relation = fivetran_lineage.quoted_path(built.parts) %}
        {% do run_query('alter ' ~ built.kind ~ ' ' ~ relation ~ ' set comment = ' ~ literal(comments[none])) %}
    {% endif %}
    {% set batch = namespace(clauses=[], size=0) %}
    {% for column, text in comments.items() if column is not none %}
        {% set clause = 'column ' ~ fivetran_lineage.quoted_name(column) ~ ' comment ' ~ literal(text) %}
        {% do batch.clauses.append(clause) %}
        {# Its bytes. dbt v2 has no `encode`, and `urlencode` writes a byte as itself or as three characters. #}
        {% set encoded = clause | urlencode %}
        {% set batch.size = batch.size + encoded | length - 2 * encoded.count('%') %}
        {# This leaves room under 1 MB for one more comment of the greatest length. #}
        {% if loop.last or batch.size > 850000 %}
            {% do run_query(fivetran_lineage.alter_relation(built) ~ ' alter ' ~ batch.clauses | join(', ')) %}
            {% set batch.clauses = [] %}
            {% set batch.size = 0 %}
        {% endif %}
    {% endfor %}
{% endmacro %}


{# Sets each wanted tag that has no value yet. An incremental model keeps its values, and a person's. #}
{% macro snowflake__restore_tags(built, ids, wanted) %}
    {% set store = fivetran_lineage.store_contents() %}
    {% set schema = fivetran_lineage.quoted_path([store.database, store.schema]) %}
    {% if 'tag_names' not in store %}
        {% set shown = run_query('show tags in schema ' ~ schema) %}
        {% do store.update({'tag_names': shown.rows | map(attribute='name') | list}) %}
    {% endif %}
    {% set present = fivetran_lineage.tags_on(built, store) %}

    {% set of_table, of_columns = [], [] %}
    {% for column, id in ids.items() %}
        {% for name, value in wanted.get(id, {}) | dictsort %}
            {% if name | upper in store.tag_names and (column, name | upper) not in present %}
                {% set pair = schema ~ '."' ~ name | upper ~ '" = ' ~ fivetran_lineage.text_literal(value) %}
                {% do of_table.append(pair) if column is none else of_columns.append((column, pair, name)) %}
            {% endif %}
        {% endfor %}
    {% endfor %}

    {% set alter = fivetran_lineage.alter_relation(built) %}
    {% set pii_first = of_columns | selectattr(2, 'in', ['pii_class', 'pii_handling']) | list %}
    {% set others = of_columns | rejectattr(2, 'in', ['pii_class', 'pii_handling']) | list %}
    {% for batch in (pii_first + others) | batch(100) %}
        {% set pairs, clauses = {}, [] %}
        {% for column, pair, _ in batch %}
            {% do pairs.setdefault(column, []).append(pair) %}
        {% endfor %}
        {% for column in pairs | sort(case_sensitive=true) %}
            {% do clauses.append('column ' ~ fivetran_lineage.quoted_name(column) ~ ' set tag ' ~ pairs[column] | join(', ')) %}
        {% endfor %}
        {% do run_query(alter ~ ' alter ' ~ clauses | join(', ')) %}
    {% endfor %}
    {% if of_table %}
        {% do run_query(alter ~ ' set tag ' ~ of_table | join(', ')) %}
    {% endif %}
{% endmacro %}


{# The store's tags that are set on the relation itself or on a column: {(column or none, name): true}. #}
{% macro tags_on(built, store) %}
    {% set literal = fivetran_lineage.text_literal %}
    {% set functions = fivetran_lineage.quoted_name(built.parts[0]) ~ '.information_schema' %}
    {% set name = literal(fivetran_lineage.quoted_path(built.parts)) %}
    {% set is_set_here -%}
        tag_database = {{ literal(store.database) }} and tag_schema = {{ literal(store.schema) }}
        and coalesce(apply_method, '') <> 'PROPAGATED'
    {%- endset %}
    {% set query %}
        select cast(null as text) as column_name, tag_name
        from table({{ functions }}.tag_references({{ name }}, 'table'))
        where {{ is_set_here }} and level not in ('ACCOUNT', 'DATABASE', 'SCHEMA')
        union all
        select column_name, tag_name
        from table({{ functions }}.tag_references_all_columns({{ name }}, 'table'))
        where {{ is_set_here }} and level = 'COLUMN'
    {% endset %}
    {% set present = {} %}
    {% for column, tag_name in run_query(query).rows %}
        {% do present.update({(column, tag_name): true}) %}
    {% endfor %}
    {{ return(present) }}
{% endmacro %}


{# A materialized view has no clause of its own for columns or tags. #}
{% macro alter_relation(built) %}
    {% set kind = 'view' if built.kind == 'materialized view' else built.kind %}
    {{ return('alter ' ~ kind ~ ' ' ~ fivetran_lineage.quoted_path(built.parts)) }}
{% endmacro %}
