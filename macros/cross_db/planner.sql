{# A post-hook. Without statistics, Postgres expects a filter to keep one row in 200, and plans nested loops. #}
{% macro analyze() %}
    {{ return('analyze ' ~ this if target.type == 'postgres' and fivetran_lineage.takes_inserts() else '') }}
{% endmacro %}


{# A pre-hook. Postgres would spend far longer compiling a query of many parts than running it. #}
{% macro without_jit() %}
    {{ return('set local jit = off' if target.type == 'postgres' else '') }}
{% endmacro %}


{#
    A condition that many rows meet, on values for which Postgres has no statistics. It would expect one
    row in 200, and then join every row to every other. Of a `case` it expects half.
#}
{% macro often(condition) %}
    {{- return('case when ' ~ condition ~ ' then true else false end') -}}
{% endmacro %}
