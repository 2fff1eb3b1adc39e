{#
    What the Platform schema holds, keyed in lower case:
    {table: {'relation': quoted name, 'columns': {column: {'name': quoted name, 'type': type}}}}

    The warehouse is asked once per run. The answer is kept in `graph`, which models share.
#}
{% macro platform_catalog() %}
    {% if not execute %}
        {{ return({}) }}
    {% endif %}
    {% set key = 'fivetran_lineage_platform_' ~ invocation_id %}
    {% if key not in graph %}
        {% do graph.setdefault(key, fivetran_lineage.read_platform_catalog()) %}
    {% endif %}
    {{ return(graph[key]) }}
{% endmacro %}


{% macro read_platform_catalog() %}
    {% set schema = fivetran_lineage.platform_schema() %}
    {% set rows = fivetran_lineage.list_columns(fivetran_lineage.platform_database(), schema) %}
    {# Two schemas can differ only by case. The one spelled as in the var wins. #}
    {% set spellings = rows | map(attribute=1) | list %}
    {% set chosen = schema if schema in spellings else spellings | first %}
    {% set quote = fivetran_lineage.quoted_name %}

    {% set catalog = {} %}
    {% for database, schema_name, table, column, type in rows if schema_name == chosen %}
        {% if table | lower not in catalog %}
            {% set relation = quote(database) ~ '.' ~ quote(schema_name) ~ '.' ~ quote(table) %}
            {% do catalog.update({table | lower: {'name': table, 'relation': relation, 'columns': {}}}) %}
        {% endif %}
        {% if catalog[table | lower].name == table %}
            {% do catalog[table | lower].columns.setdefault(column | lower, {'name': quote(column), 'type': type | lower}) %}
        {% endif %}
    {% endfor %}
    {{ return(catalog) }}
{% endmacro %}


{% macro report_missing_tables(catalog) %}
    {% set location = fivetran_lineage.platform_database() ~ '.' ~ fivetran_lineage.platform_schema() %}
    {% set lineage_tables = [
        'source_schema', 'source_table', 'source_column',
        'destination_schema', 'destination_table', 'destination_column',
        'table_lineage', 'column_lineage'
    ] %}
    {% set expected = ['connection', 'log'] + lineage_tables %}
    {% set missing = [] %}
    {% for table in expected if not fivetran_lineage.platform_table_names(table) | select('in', catalog) | list %}
        {% do missing.append(table) %}
    {% endfor %}

    {% set is_named = var('fivetran_platform_database', none) or var('fivetran_platform_schema', none) %}
    {% if missing == expected and not is_named %}
        {% do log(
            'fivetran_lineage: there is no Fivetran Platform Connector in ' ~ location ~ ', so its lineage, syncs '
            ~ 'and costs are not read. If you have one elsewhere, set the vars fivetran_platform_database and '
            ~ 'fivetran_platform_schema.',
            info=true
        ) %}
    {% elif missing == expected %}
        {% do exceptions.warn(
            'fivetran_lineage: found no Fivetran Platform Connector tables in ' ~ location ~ ', so the '
            ~ 'Fivetran models are empty. Set the vars fivetran_platform_database and '
            ~ 'fivetran_platform_schema to where that connector writes, and check that dbt may read it.'
        ) %}
    {% elif missing %}
        {# Not a warning: on a lower plan this never changes, and --warn-error would fail every build. #}
        {% do log(
            'fivetran_lineage: ' ~ location ~ ' lacks ' ~ missing | join(', ') ~ ', so the package uses its other tables.'
            ~ (" Fivetran's metadata and lineage tables need the Enterprise or Business Critical plan."
                if missing | select('in', lineage_tables) | list else ''),
            info=true
        ) %}
    {% endif %}
{% endmacro %}
