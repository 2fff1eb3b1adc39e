{# The source in models/staging/sources.yml repeats these two defaults: YAML cannot call a macro. #}
{% macro platform_database() %}
    {{ return(fivetran_lineage.unquoted_name((var('fivetran_platform_database', none) or target.database) | string | trim)) }}
{% endmacro %}


{% macro platform_schema() %}
    {{ return(fivetran_lineage.unquoted_name((var('fivetran_platform_schema', none) or 'fivetran_metadata') | string | trim)) }}
{% endmacro %}


{# Rows of (destination id, database), where no database means "not this warehouse". #}
{% macro destination_databases() %}
    {% set given = var('fivetran_destination_databases', none) or {} %}
    {% if given is not mapping %}
        {% do exceptions.raise_compiler_error(
            'The var fivetran_destination_databases must map destination ids to databases, as in '
            ~ '{prod_id: raw, other_id: null}. Got: ' ~ given
        ) %}
    {% endif %}
    {% set rows = [] %}
    {% for destination_id, value in given.items() %}
        {# dbt renders a var that is text, but not the text inside a map. #}
        {% set database = render(value | string) | trim %}
        {% set is_elsewhere = database | lower in ('', 'none', 'null') %}
        {% do rows.append([destination_id, none if is_elsewhere else fivetran_lineage.unquoted_name(database)]) %}
    {% endfor %}
    {{ return({'columns': ['destination_id', 'database_name'], 'rows': rows}) }}
{% endmacro %}
