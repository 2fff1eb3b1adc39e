{#
    Creates the tables and columns that the store lacks, from their declarations in models/store/.
    It loses no row, so this is also how a store follows the package to a new release.
#}
{% macro create_store() %}
    {% if execute %}
        {% set formats = fivetran_lineage.store_relation('formats') %}
        {% set found = fivetran_lineage.read_store_contents() %}
        {# Even `if not exists` needs the right to create a schema, which its owner may lack. #}
        {% if not found.tables and not adapter.check_schema_exists(formats.database, formats.schema) %}
            {# Postgres takes no database before a schema that it is to create. #}
            {% set schema = formats.include(database=target.type != 'postgres', identifier=false) %}
            create schema if not exists {{ schema.render() }};
        {% endif %}

        {% for name, columns in fivetran_lineage.store_relations().items() %}
            {% set relation = formats.replace_path(identifier=name) %}
            {% set held = found.columns.get(name) %}
            {% if held %}
                {% for column in columns if column.name not in held %}
                    alter table {{ relation.render() }} add column {{ fivetran_lineage.column_definition(column) }};
                {% endfor %}
            {% else %}
                create table if not exists {{ relation.render() }} (
                    {% for column in columns %}
                        {{ fivetran_lineage.column_definition(column) }}{{ ',' if not loop.last }}
                    {% endfor %}
                );
            {% endif %}
        {% endfor %}

        {% set leases = fivetran_lineage.beside(formats, 'leases') %}
        insert into {{ leases }} (purpose, dead_rows, models_lag)
        select purpose, 0, false
        from (select 'writing' as purpose union all select 'publishing') as wanted
        where purpose not in (select purpose from {{ leases }});

        {{ fivetran_lineage.convert_store(found, formats) }}

        insert into {{ formats.render() }} (format_version)
        select {{ fivetran_lineage.store_format() }} where not exists (
            select 1 from {{ formats.render() }} where format_version >= {{ fivetran_lineage.store_format() }}
        )
    {% endif %}
{% endmacro %}


{# The columns of each relation. Those that are changed in place have no run columns, as in store/runs.py. #}
{% macro store_relations() %}
    {% set relations = {} %}
    {% for table in fivetran_lineage.store_tables() %}
        {% set shared = [{'name': 'record_type', 'data_type': 'text'}] if table.identifier != table.name else [] %}
        {% set of_runs = [] if table.name in ('formats', 'leases', 'decisions') else [
            {'name': 'added_in_run', 'data_type': 'bigint'}, {'name': 'retired_in_run', 'data_type': 'bigint'}
        ] %}
        {% set columns = relations.get(table.identifier, []) %}
        {% set known = columns | map(attribute='name') | list %}
        {% set new = (shared + table.columns + of_runs) | rejectattr('name', 'in', known) | list %}
        {% do relations.update({table.identifier: columns + new}) %}
    {% endfor %}
    {{ return(relations) }}
{% endmacro %}


{% macro column_definition(column) %}
    {{ return(column.name ~ ' ' ~ fivetran_lineage.type_name(column.data_type)) }}
{% endmacro %}
