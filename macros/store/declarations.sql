{#
    The store's source is disabled (see models/store/store.yml), so `source()` and `graph.sources`
    do not have it. These stand in for them. The source repeats the two defaults: YAML cannot call a macro.
#}

{# The relation of this name in the store's schema. #}
{% macro store_relation(identifier) %}
    {# As for any source, the adapter's quoting applies and not the project's. #}
    {% set quoted = target.type != 'snowflake' %}
    {{ return(api.Relation.create(
        database=var('fivetran_lineage_store_database', none) or target.database,
        schema=var('fivetran_lineage_store_schema', none) or target.schema ~ '_lineage_store',
        identifier=identifier,
        quote_policy={'database': quoted, 'schema': quoted, 'identifier': quoted}
    )) }}
{% endmacro %}


{# The declared tables, or the one of this name. Only for when dbt executes, since `graph` is empty before. #}
{% macro store_tables(name=none) %}
    {% set declared = graph.nodes['model.fivetran_lineage.int_fivetran_lineage__store'].config.meta.store_tables %}
    {% set tables = [] %}
    {% for table in declared if name in (none, table.name) %}
        {% do tables.append({'name': table.name, 'identifier': table.get('identifier', table.name), 'columns': table.columns}) %}
    {% endfor %}
    {{ return(tables) }}
{% endmacro %}
