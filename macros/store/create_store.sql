{#
    Creates the tables and columns that the store lacks, from their declarations in models/store/.
    It loses no row, so this is also how a store follows the package to a new release.
#}
{% macro create_store() %}
    {% if execute %}
        {% set formats = fivetran_lineage.store_relation('formats') %}
        {% set found = fivetran_lineage.read_store_contents() %}
        {% set statements = [] %}
        {# Even `if not exists` needs the right to create a schema, which its owner may lack. #}
        {% if not found.tables and not adapter.check_schema_exists(formats.database, formats.schema) %}
            {# Postgres takes no database before a schema that it is to create. #}
            {% set schema = formats.include(database=target.type not in ('postgres', 'redshift'), identifier=false) %}
            {% do statements.append('create schema if not exists ' ~ schema.render()) %}
        {% endif %}

        {% for name, columns in fivetran_lineage.store_relations().items() %}
            {% set relation = fivetran_lineage.beside(formats, name) %}
            {% set held = found.columns.get(name, []) %}
            {% set lacking = [] %}
            {% for column in columns if column.name not in held %}
                {% do lacking.append(column.name ~ ' ' ~ fivetran_lineage.type_name(column.data_type)) %}
            {% endfor %}
            {% if not held %}
                {% do statements.append('create table if not exists ' ~ relation ~ ' (' ~ lacking | join(', ') ~ ')') %}
            {% elif lacking %}
                {% do statements.extend(adapter.dispatch('add_columns', 'fivetran_lineage')(relation, lacking)) %}
            {% endif %}
        {% endfor %}

        {% set leases = fivetran_lineage.beside(formats, 'leases') %}
        {% set add_leases %}
            insert into {{ leases }} (purpose, dead_rows, models_lag)
            select purpose, 0, false
            from (select 'writing' as purpose union all select 'publishing') as wanted
            where purpose not in (select purpose from {{ leases }})
        {% endset %}
        {% set record_format %}
            insert into {{ formats.render() }} (format_version)
            select wanted.format_version
            from (select {{ fivetran_lineage.store_format() }} as format_version) as wanted
            where wanted.format_version > (select coalesce(max(format_version), 0) from {{ formats.render() }})
        {% endset %}
        {% set conversion = fivetran_lineage.convert_store(found, formats) | trim %}
        {% do statements.extend([add_leases] + ([conversion.rstrip(';')] if conversion else []) + [record_format]) %}
        {{ return(fivetran_lineage.run_statements(statements)) }}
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


{# The statements that give a relation these columns, each of which is a name and a type. #}
{% macro default__add_columns(relation, columns) %}
    {% set statements = [] %}
    {% for column in columns %}
        {% do statements.append('alter table ' ~ relation ~ ' add column ' ~ column) %}
    {% endfor %}
    {{ return(statements) }}
{% endmacro %}
