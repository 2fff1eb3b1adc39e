{#
    The only code that knows an earlier format. `create_store` calls it once today's tables and columns
    exist, and records the new format after it. A conversion that is killed starts again from the top,
    so each statement must be safe to repeat. End each with a semicolon.

    The rows of format 1 name no run, and such rows count as committed. Each of its tables was a
    relation of its own.
#}
{% macro convert_store(found, formats) %}
    {% set is_due = found['format'] == 1 %}
    {% if is_due %}
        {# The earlier release locks this table to write, so this waits for any run of it. #}
        update {{ formats.render() }} set format_version = format_version where true;
    {% endif %}

    {% for table in fivetran_lineage.store_tables() if table.identifier != table.name %}
        {% set old = 'heirs' if table.name == 'inherited_texts' else table.name %}
        {% if old in found.tables %}
            {% if is_due %}
                {% set shared = fivetran_lineage.beside(formats, table.identifier) %}
                {% set columns = table.columns | map(attribute='name') | select('in', found.columns[old]) | join(', ') %}
                insert into {{ shared }} (record_type, {{ columns }})
                select '{{ table.name }}', {{ columns }} from {{ found.tables[old] }}
                where not exists (select 1 from {{ shared }} where record_type = '{{ table.name }}');
            {% endif %}
            {{ fivetran_lineage.drop_converted(found.tables[old]) }}
        {% endif %}
    {% endfor %}

    {% if is_due %}
        {# It kept a throttled request as a lasting failure, under these words. #}
        delete from {{ fivetran_lineage.beside(formats, 'replies') }}
        where record_type = 'llm_replies' and problem = 'the endpoint answered HTTP 400';

        {# Its models' SQL would show retired rows. The next writer checks that the views are new. #}
        update {{ fivetran_lineage.beside(formats, 'leases') }} set models_lag = true where purpose = 'writing';
        delete from {{ fivetran_lineage.beside(formats, 'documents') }} where record_type = 'model_definitions';
    {% endif %}
{% endmacro %}


{# On Postgres the old views depend on it until this build replaces them, so the next build drops it. #}
{% macro drop_converted(table) %}
    {% if target.type == 'postgres' %}
        do $convert$ begin
            drop table {{ table }};
        exception when dependent_objects_still_exist then
            delete from {{ table }};
        end $convert$;
    {% else %}
        drop table if exists {{ table }};
    {% endif %}
{% endmacro %}


{# Another relation of the store, with all of its rows. #}
{% macro beside(formats, name) %}
    {{ return(formats.replace_path(identifier=name).render()) }}
{% endmacro %}
