{# A hash of SQL expressions, any of which may be null. No name contains the separator. #}
{% macro row_key(expressions) %}
    {% set texts = [] %}
    {% for expression in expressions %}
        {% do texts.append('coalesce(' ~ fivetran_lineage.as_type(expression) ~ ", '')") %}
    {% endfor %}
    {{ return(fivetran_lineage.md5(texts | join(' || chr(31) ||\n        '))) }}
{% endmacro %}
