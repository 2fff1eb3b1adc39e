{# The project's graph as rows, without this package's own nodes. `graph` is empty while dbt parses, and in unit tests. #}

{# A query: which tables the sources' schemas hold, there and in the Platform's database. #}
{% macro tables_in_source_schemas() %}
    {% set schemas = {} %}
    {% for node in (graph.get('sources', {}).values() if execute else []) if node.package_name != 'fivetran_lineage' %}
        {% set database, schema, _ = fivetran_lineage.node_path(node) %}
        {% for each in (database, fivetran_lineage.platform_database()) if database and schema %}
            {% do schemas.setdefault(each, {}).update({schema: true}) %}
        {% endfor %}
    {% endfor %}
    select
        lower(table_catalog) as database_key,
        lower(table_schema) as schema_key,
        lower(table_name) as table_key,
        max(case when lower(column_name) = '_fivetran_synced' then 1 else 0 end) = 1 as is_synced
    from (
        select '' as table_catalog, '' as table_schema, '' as table_name, '' as column_name, '' as data_type
        {%- for database, names in schemas | dictsort %}
            {%- set columns = fivetran_lineage.columns_in_schemas(database, names | sort) %}
            {{ 'union all ' ~ columns if columns else '' }}
        {%- endfor %}
    ) as listed
    group by 1, 2, 3
{% endmacro %}


{% macro own_table_ids() %}
    {% set ids = [] %}
    {% for node in (graph.get('nodes', {}).values() if execute else [])
        if node.package_name == 'fivetran_lineage' and node.resource_type == 'model' %}
        {% do ids.append(fivetran_lineage.node_id(node)) %}
    {% endfor %}
    {{ return(ids | sort) }}
{% endmacro %}


{# A source has no parent. Its one row has its database, schema and table instead. #}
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
    {% for child, node in nodes.items() %}
        {% if node.resource_type == 'source' %}
            {% do rows.append([none, ids[child], none, 'source', none, child] + fivetran_lineage.node_path(node)) %}
        {% endif %}
        {% for parent in fivetran_lineage.node_parents(node) | unique(case_sensitive=true) if parent in nodes %}
            {% set kinds = [nodes[parent].resource_type, node.resource_type] %}
            {% do rows.append([ids[parent], ids[child]] + kinds + [parent, child, none, none, none]) %}
        {% endfor %}
    {% endfor %}
    {{ return({
        'columns': [
            'from_id', 'to_id', 'from_kind', 'to_kind', 'from_unique_id', 'to_unique_id',
            'database_name', 'schema_name', 'table_name'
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
