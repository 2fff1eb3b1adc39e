{#
    A relation as the warehouse has it, or none:
    {'parts': [database, schema, name], 'kind': its word in DDL, 'comments': {column or none: text}}
#}
{% macro describe_relation(relation) %}
    {{ return(adapter.dispatch('describe_relation', 'fivetran_lineage')(relation)) }}
{% endmacro %}

{% macro default__describe_relation(relation) %}
    {% set parts = fivetran_lineage.relation_parts(relation) %}
    {% set query = adapter.dispatch('describe_relation_sql', 'fivetran_lineage')(*parts) | trim %}
    {% set rows = run_query(query).rows if query else [] %}
    {% if not rows %}
        {{ return(none) }}
    {% endif %}
    {% set comments = {none: rows[0][1]} %}
    {% for _, _, column, comment in rows if column is not none %}
        {% do comments.update({column: comment}) %}
    {% endfor %}
    {{ return({'parts': parts, 'kind': rows[0][0], 'comments': comments}) }}
{% endmacro %}


{# Database, schema and name, spelled as the warehouse stores them. #}
{% macro relation_parts(relation) %}
    {% set parts = [] %}
    {% for key in ['database', 'schema', 'identifier'] %}
        {% set name = fivetran_lineage.unquoted_name(relation[key]) %}
        {# dbt v2's relations have no `quote_policy`. #}
        {% set written = relation.include(database=key == 'database', schema=key == 'schema', identifier=key == 'identifier') %}
        {# Redshift and Databricks fold even a quoted name, and BigQuery folds none. #}
        {% if target.type == 'bigquery' or (written.render().startswith('"') and target.type != 'redshift') %}
            {% do parts.append(name) %}
        {% else %}
            {% do parts.append(name.upper() if target.type == 'snowflake' else name.lower()) %}
        {% endif %}
    {% endfor %}
    {{ return(parts) }}
{% endmacro %}


{# Rows of (kind, the relation's comment, column, its comment). Other warehouses have no query. #}
{% macro default__describe_relation_sql(database, schema, name) %}
{% endmacro %}

{% macro duckdb__describe_relation_sql(database, schema, name) %}
    {% set literal = fivetran_lineage.text_literal %}
    select r.kind, r.comment as table_comment, c.column_name, c.comment
    from duckdb_columns() as c
    join (
        select database_name, table_oid as oid, 'table' as kind, comment from duckdb_tables()
        union all
        select database_name, view_oid, 'view', comment from duckdb_views()
    ) as r on r.oid = c.table_oid and r.database_name = c.database_name
    where lower(c.database_name) = lower({{ literal(database) }})
        and lower(c.schema_name) = lower({{ literal(schema) }})
        and lower(c.table_name) = lower({{ literal(name) }})
{% endmacro %}
