{# Rows of (database, schema, table, column, type) for a schema named in any case; none if it is absent. #}
{% macro list_columns(database, schema) %}
    {% set columns = fivetran_lineage.columns_in_schemas(database, [schema]) %}
    {{ return(run_query(columns ~ ' order by 1, 2, 3, 4').rows if columns else []) }}
{% endmacro %}


{# A query for those rows in several schemas, or none if the database is absent. #}
{% macro columns_in_schemas(database, schemas) %}
    {{ return(adapter.dispatch('columns_in_schemas', 'fivetran_lineage')(database, schemas)) }}
{% endmacro %}

{% macro default__columns_in_schemas(database, schemas) %}
    select table_catalog, table_schema, table_name, column_name, data_type
    from information_schema.columns
    where lower(table_catalog) = lower({{ fivetran_lineage.text_literal(database) }})
        and lower(table_schema) in (
            {%- for schema in schemas %}lower({{ fivetran_lineage.text_literal(schema) }}){{ ', ' if not loop.last }}{% endfor -%}
        )
{% endmacro %}
