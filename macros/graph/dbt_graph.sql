{# The project's graph as rows, without this package's own nodes. `graph` is empty while dbt parses, and in unit tests. #}


{#
    Whether each table in the sources' schemas has `_fivetran_synced`, there and in the Platform's
    database: {lower-case path: 'true' or 'false'}. The warehouse is asked once per run for each database.
#}
{% macro synced_tables() %}
    {% set key = 'fivetran_lineage_synced_' ~ invocation_id %}
    {% if key not in graph %}
        {% set schemas, synced = {}, {} %}
        {% for node in graph.get('sources', {}).values() if node.package_name != 'fivetran_lineage' %}
            {% set database, schema, _ = fivetran_lineage.node_path(node) %}
            {% for each in (database, fivetran_lineage.platform_database()) if database and schema %}
                {% do schemas.setdefault(each, {}).update({schema: true}) %}
            {% endfor %}
        {% endfor %}
        {% for database, names in schemas | dictsort %}
            {% set columns = fivetran_lineage.columns_in_schemas(database, names | sort) %}
            {% set query %}
                select table_schema, table_name, max(case when lower(column_name) = '_fivetran_synced' then 1 else 0 end) as synced
                from ({{ columns }}) as listed
                group by 1, 2
            {% endset %}
            {% for schema, table, has_column in (run_query(query).rows if columns else []) %}
                {% set id = [database, schema, table] | join('\n') | lower %}
                {% do synced.update({id: 'true' if has_column | int else synced.get(id, 'false')}) %}
            {% endfor %}
        {% endfor %}
        {% do graph.setdefault(key, synced) %}
    {% endif %}
    {{ return(graph[key]) }}
{% endmacro %}


{% macro own_table_ids() %}
    {% set ids = [] %}
    {% for node in (graph.get('nodes', {}).values() if execute else [])
        if node.package_name == 'fivetran_lineage' and node.resource_type == 'model' %}
        {% do ids.append(fivetran_lineage.node_id(node)) %}
    {% endfor %}
    {{ return(ids | sort) }}
{% endmacro %}


{# A source has no parent. Its one row has its database, schema and table instead, and what `synced_tables` says. #}
{% macro dbt_edge_rows() %}
    {% set nodes = {} %}
    {% set ids = {} %}
    {% for group in (['sources', 'nodes', 'exposures'] if execute else []) %}
        {% for unique_id, node in graph[group].items()
            if node.resource_type in ('source', 'seed', 'model', 'snapshot', 'exposure')
            and node.package_name != 'fivetran_lineage' %}
            {% do nodes.update({unique_id: node}) %}
            {% do ids.update({unique_id: fivetran_lineage.node_id(node)}) %}
        {% endfor %}
    {% endfor %}

    {% set rows = [] %}
    {% set synced = fivetran_lineage.synced_tables() if nodes else {} %}
    {% set home = fivetran_lineage.platform_database() %}
    {% for child, node in nodes.items() %}
        {% if node.resource_type == 'source' %}
            {% set path = fivetran_lineage.node_path(node) %}
            {% set held = [synced.get(path | join('\n') | lower), synced.get(([home] + path[1:]) | join('\n') | lower)] %}
            {% do rows.append([none, ids[child], none, 'source', none, child] + path + held) %}
        {% endif %}
        {% for parent in fivetran_lineage.node_parents(node) | unique(case_sensitive=true) if parent in nodes %}
            {% set kinds = [nodes[parent].resource_type, node.resource_type] %}
            {% do rows.append([ids[parent], ids[child]] + kinds + [parent, child, none, none, none, none, none]) %}
        {% endfor %}
    {% endfor %}
    {{ return({
        'columns': [
            'from_id', 'to_id', 'from_kind', 'to_kind', 'from_unique_id', 'to_unique_id',
            'database_name', 'schema_name', 'table_name', 'is_synced', 'is_synced_at_home'
        ],
        'rows': rows
    }) }}
{% endmacro %}


{% macro node_id(node) %}
    {% if node.resource_type == 'exposure' %}
        {{ return(fivetran_lineage.outside_id('exposure', [node.package_name, node.name])) }}
    {% endif %}
    {{ return(fivetran_lineage.table_id(fivetran_lineage.node_path(node))) }}
{% endmacro %}


{% macro node_path(node) %}
    {% set path = [] %}
    {% for name in [node.database, node.schema, node.get('identifier') or node.get('alias') or node.name] %}
        {# White space around a name, as a folded YAML scalar leaves, counts only if dbt quotes it. #}
        {% set is_exact = not name or '"' ~ name ~ '"' in (node.get('relation_name') or '') %}
        {% do path.append(fivetran_lineage.unquoted_name(name if is_exact else name | trim)) %}
    {% endfor %}
    {{ return(path) }}
{% endmacro %}


{# Metrics, semantic models and functions are not tables, so the walk passes through them. #}
{% macro node_parents(node) %}
    {% set between = {'metric': 'metrics', 'semantic_model': 'semantic_models', 'function': 'functions'} %}
    {% set parents = [] %}
    {% for parent in node.get('depends_on', {}).get('nodes', []) %}
        {% set group = between.get(parent.split('.')[0]) %}
        {% do parents.extend(fivetran_lineage.node_parents(graph[group].get(parent, {})) if group else [parent]) %}
    {% endfor %}
    {{ return(parents) }}
{% endmacro %}
