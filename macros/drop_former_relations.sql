{#
    dbt leaves a model's relation behind when the model becomes ephemeral, as most of ours have.
    Every view that read one is built after this hook, so it may be dropped along with it.
#}
{% macro drop_former_relations() %}
    {% for node in (graph.nodes.values() if execute else [])
        if node.package_name == 'fivetran_lineage' and node.resource_type == 'model'
        and node.name.startswith('int_') and node.config.materialized == 'ephemeral' %}
        {% set former = adapter.get_relation(node.database, node.schema, node.alias) %}
        {% if former %}
            {% do adapter.drop_relation(former) %}
        {% endif %}
    {% endfor %}
    {{ return('') }}
{% endmacro %}
