{#
    Getting rows from Jinja into a model. `data` is {'columns': [name], 'rows': [[text or none]]}.

    The model's own query holds the first batch, and a post-hook inserts the rest. A root project
    can turn the model into a view, which takes no inserts; then the query holds every batch.
#}

{% macro select_first_batch(data) %}
    {% set limit = fivetran_lineage.batches_in_query() if fivetran_lineage.takes_inserts() else none %}
    {{ return(fivetran_lineage.select_rows(data, batch_limit=limit)) }}
{% endmacro %}


{% macro insert_later_batches(data) %}
    {% if execute and fivetran_lineage.takes_inserts() %}
        {% for batch in fivetran_lineage.value_batches(data.rows)[fivetran_lineage.batches_in_query():] %}
            {% do run_query('insert into ' ~ this ~ ' (' ~ data.columns | join(', ') ~ ') values ' ~ batch | join(',\n')) %}
        {% endfor %}
    {% endif %}
    {{ return('') }}
{% endmacro %}


{# Redshift has VALUES only in an insert, and is slow to plan a long union in its place. #}
{% macro batches_in_query() %}
    {{ return(0 if target.type == 'redshift' else 1) }}
{% endmacro %}


{% macro takes_inserts() %}
    {{ return(execute and model.config.materialized in ('table', 'incremental')) }}
{% endmacro %}


{% macro select_rows(data, batch_limit=none) %}
    {#- The empty first branch gives the columns their names and their full-width type. -#}
    select {% for column in data.columns %}{{ fivetran_lineage.as_type('null') }} as {{ column }}{{ ', ' if not loop.last }}{% endfor %}
    from (select 1 as one) as no_rows
    where 1 = 0
    {%- for batch in fivetran_lineage.value_batches(data.rows)[:batch_limit] %}
    union all
    {{ fivetran_lineage.select_values(data.columns, batch) }}
    {%- endfor %}
{% endmacro %}


{# Lists of written rows, within both limits. A single row over the character limit goes alone. #}
{% macro value_batches(rows, max_rows=5000, max_characters=900000) %}
    {# BigQuery can refuse a long VALUES as too complex, well below its limit of 1 MB. #}
    {% set max_rows, max_characters = (1000, 240000) if target.type == 'bigquery' else (max_rows, max_characters) %}
    {% set batches = [] %}
    {% set batch = namespace(rows=[], characters=0) %}
    {% for row in rows %}
        {% set written = '(' ~ fivetran_lineage.text_literals(row) ~ ')' %}
        {% if batch.rows and (batch.rows | length >= max_rows or batch.characters + written | length > max_characters) %}
            {% do batches.append(batch.rows) %}
            {% set batch.rows = [] %}
            {% set batch.characters = 0 %}
        {% endif %}
        {% do batch.rows.append(written) %}
        {% set batch.characters = batch.characters + written | length + 2 %}
    {% endfor %}
    {{ return(batches + [batch.rows] if batch.rows else batches) }}
{% endmacro %}
