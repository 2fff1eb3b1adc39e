{#
    A query for a Platform table, whichever generation of it exists, and whatever it lacks.

    `columns` maps each current column name to 'text', 'boolean' or 'timestamp'. A missing column
    is a typed null, and a missing table has no rows. With a `key` there is one row per key: the
    last synced, with the old table filling what the new one lacks.
#}
{% macro platform_rows(table, columns, key=none) %}
    {% do ref('stg_fivetran_lineage__platform') %}
    {% set catalog = fivetran_lineage.platform_catalog() %}
    {% set queries = [] %}
    {% for name in fivetran_lineage.platform_table_names(table) if name in catalog %}
        {% do queries.append(fivetran_lineage.select_platform_table(catalog[name], columns, key)) %}
    {% endfor %}

    {%- if not queries -%}
        select
        {%- for column, kind in columns.items() %}
            {{ fivetran_lineage.platform_column({}, column, kind) }} as {{ column }}{{ ',' if not loop.last }}
        {%- endfor %}
        from (select 1 as one) as no_table
        where 1 = 0
    {%- elif queries | length == 1 -%}
        {{ queries[0] }}
    {%- else -%}
        select
        {%- for column in columns %}
            coalesce(new_rows.{{ column }}, old_rows.{{ column }}) as {{ column }}{{ ',' if not loop.last }}
        {%- endfor %}
        from ({{ queries[0] }}) as new_rows
        full join ({{ queries[1] }}) as old_rows on new_rows.{{ key }} = old_rows.{{ key }}
    {%- endif %}
{% endmacro %}


{# A table's current name, then the one it had before 2025. #}
{% macro platform_table_names(table) %}
    {% if table == 'connection' %}
        {{ return([table, 'connector']) }}
    {% elif modules.re.fullmatch('(source|destination)_(schema|table|column)', table) %}
        {{ return([table, table ~ '_metadata']) }}
    {% endif %}
    {{ return([table]) }}
{% endmacro %}


{% macro select_platform_table(table, columns, key) %}
    {%- set typed -%}
        select
        {%- for column, kind in columns.items() %}
            {{ fivetran_lineage.platform_column(table.columns, column, kind) }} as {{ column }},
        {%- endfor %}
            {{ fivetran_lineage.platform_column(table.columns, '_fivetran_synced', 'timestamp') }} as synced_at
        from {{ table.relation }}
    {%- endset -%}

    {%- set rows = '(' ~ typed ~ ') as typed' -%}
    {%- if key -%}
        {#- The other columns break ties, so that every build picks the same row. -#}
        {%- set latest_first = (['synced_at'] + columns | list) | join(' desc nulls last, ') ~ ' desc nulls last' -%}
        {%- set rows = '(' ~ fivetran_lineage.first_rows(rows, key, latest_first) ~ ') as latest' -%}
    {%- endif -%}

    select {{ columns | join(', ') }}
    from {{ rows }}
    {%- if key %}
    where {{ key }} is not null
    {%- endif %}
{%- endmacro %}


{# One column as `kind`, from its current name, its old one, or both. #}
{% macro platform_column(present, column, kind) %}
    {% set old_names = {
        'connection_id': 'connector_id',
        'connection_name': 'connector_name',
        'connector_type_id': 'connector_type'
    } %}
    {% set values = [] %}
    {% for name in [column, old_names.get(column)] if name in present %}
        {% do values.append(fivetran_lineage.cast_platform_column(present[name], kind)) %}
    {% endfor %}
    {% if not values %}
        {{ return(fivetran_lineage.as_type('null', kind)) }}
    {% endif %}
    {{ return(values[0] if values | length == 1 else 'coalesce(' ~ values | join(', ') ~ ')') }}
{% endmacro %}


{% macro cast_platform_column(column, kind) %}
    {% set as_type = fivetran_lineage.as_type %}
    {% if kind == 'timestamp' and fivetran_lineage.is_zoned(column.type) %}
        {{ return(fivetran_lineage.to_utc(column.name)) }}
    {% elif kind != 'text' and (column.type.startswith(kind) or (kind, column.type) == ('boolean', 'bool')) %}
        {{ return(as_type(column.name, kind)) }}
    {% elif column.type in ('variant', 'super') or (column.type == 'json' and target.type == 'bigquery') %}
        {{ return(as_type(fivetran_lineage.variant_to_text(column.name), kind)) }}
    {% endif %}
    {# By way of text, which every type casts to and from. #}
    {% set text = 'nullif(' ~ as_type(column.name) ~ ", '')" %}
    {{ return(text if kind == 'text' else as_type(text, kind)) }}
{% endmacro %}
