{#
    Creates the tables and columns that the store lacks, from their declarations in models/store/.
    It drops and changes nothing, so this is also how a store follows the package to a new release.
#}
{% macro create_store() %}
    {% if execute %}
        {% set formats = source('fivetran_lineage_store', 'formats') %}
        {% set found = fivetran_lineage.read_store_contents() %}
        {# Even `if not exists` needs the right to create a schema, which its owner may lack. #}
        {% if not found.tables and not adapter.check_schema_exists(formats.database, formats.schema) %}
            {# Postgres takes no database before a schema that it is to create. #}
            {% set schema = formats.include(database=target.type != 'postgres', identifier=false) %}
            create schema if not exists {{ schema.render() }};
        {% endif %}

        {% for table in graph.sources.values() if table.source_name == 'fivetran_lineage_store' %}
            {% set relation = formats.replace_path(identifier=table.identifier) %}
            {% set held = found.columns.get(table.identifier | lower) %}
            {% if held %}
                {% for column in table.columns.values() if column.name not in held %}
                    alter table {{ relation.render() }} add column {{ fivetran_lineage.column_definition(column) }};
                {% endfor %}
            {% else %}
                create table if not exists {{ relation.render() }} (
                    {% for column in table.columns.values() %}
                        {{ fivetran_lineage.column_definition(column) }}{{ ',' if not loop.last }}
                    {% endfor %}
                );
            {% endif %}
        {% endfor %}

        {# Format 1 kept a throttled request as a lasting failure, under these words. #}
        delete from {{ formats.replace_path(identifier='llm_replies').render() }}
        where problem = 'the endpoint answered HTTP 400'
            and (select max(format_version) from {{ formats.render() }}) = 1;

        insert into {{ formats.render() }} (format_version)
        select {{ fivetran_lineage.store_format() }} where not exists (
            select 1 from {{ formats.render() }} where format_version >= {{ fivetran_lineage.store_format() }}
        )
    {% endif %}
{% endmacro %}


{% macro column_definition(column) %}
    {{ return(column.name ~ ' ' ~ fivetran_lineage.type_name(column.data_type)) }}
{% endmacro %}
