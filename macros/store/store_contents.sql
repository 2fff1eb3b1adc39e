{# What `read_store_contents` gives. The warehouse is asked once per run. #}
{% macro store_contents() %}
    {% set key = 'fivetran_lineage_store_' ~ invocation_id %}
    {% if key not in graph %}
        {% do graph.setdefault(key, fivetran_lineage.read_store_contents()) %}
    {% endif %}
    {{ return(graph[key]) }}
{% endmacro %}


{#
    {'database': name, 'schema': name, 'tables': {name: quoted path}, 'columns': {name: [names]},
    'format': number}, with names in lower case. Before the store exists there are no tables, and the
    format is 0. It refuses a newer format.
#}
{% macro read_store_contents() %}
    {% set store = {'tables': {}, 'columns': {}, 'format': 0} %}
    {% set declared = fivetran_lineage.store_relation('formats') %}
    {% set unquoted = fivetran_lineage.unquoted_name %}
    {% set rows = fivetran_lineage.list_columns(unquoted(declared.database), unquoted(declared.schema)) %}
    {% for database, schema, table, column, _ in rows %}
        {% if table | lower not in store.tables %}
            {% do store.update({'database': database, 'schema': schema}) %}
            {% do store.tables.update({table | lower: fivetran_lineage.quoted_path([database, schema, table])}) %}
        {% endif %}
        {% do store.columns.setdefault(table | lower, []).append(column | lower) %}
    {% endfor %}
    {% if 'formats' in store.tables %}
        {% do store.update({'format': fivetran_lineage.known_format(store.tables.formats)}) %}
    {% endif %}
    {{ return(store) }}
{% endmacro %}


{% macro known_format(formats) %}
    {% set found = run_query('select coalesce(max(format_version), 0) from ' ~ formats).rows[0][0] | int %}
    {% if found > fivetran_lineage.store_format() %}
        {% do exceptions.raise_compiler_error(
            'The store has format ' ~ found ~ ', and this release of the package fivetran_lineage reads format '
            ~ fivetran_lineage.store_format() ~ '. The store was not changed. '
            ~ 'Upgrade the package in packages.yml, and run `dbt deps`.'
        ) %}
    {% endif %}
    {{ return(found) }}
{% endmacro %}
