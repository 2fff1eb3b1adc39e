-- Every view over the store depends on this model, so the store is created once, and first.
{{ config(
    access='protected',
    pre_hook="{{ fivetran_lineage.create_store() }}",
    post_hook="{{ fivetran_lineage.drop_former_relations() }}"
) }}

{%- set text = fivetran_lineage.type_name('text') %}
{%- set formats = fivetran_lineage.store_relation('formats') %}
{%- set materialized = [] %}
{%- for node in (graph.nodes.values() if execute else []) if node.package_name == 'fivetran_lineage' %}
    {%- set reads_store = 'model.fivetran_lineage.int_fivetran_lineage__store' in node.depends_on.nodes %}
    {%- if reads_store and node.resource_type == 'model' and node.config.materialized not in ('view', 'ephemeral') %}
        {%- do materialized.append(node.name) %}
    {%- endif %}
{%- endfor %}

select
    max(format_version) as format_version,
    cast('{{ fivetran_lineage.package_version() }}' as {{ text }}) as package_version,
    {{ materialized | length }} as materialized_models,
    -- Other targets find the store by these, if only production's job has the vars that name it.
    cast('{{ fivetran_lineage.unquoted_name(formats.database) }}' as {{ text }}) as store_database,
    cast('{{ fivetran_lineage.unquoted_name(formats.schema) }}' as {{ text }}) as store_schema
from {{ formats.render() }}
