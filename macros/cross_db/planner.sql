{# A post-hook. Without statistics, Postgres expects a filter to keep one row in 200, and plans nested loops. #}
{% macro analyze() %}
    {{ return('analyze ' ~ this if target.type == 'postgres' and fivetran_lineage.takes_inserts() else '') }}
{% endmacro %}


{# A pre-hook. Postgres would spend far longer compiling a query of many parts than running it. #}
{% macro without_jit() %}
    {{ return('set local jit = off' if target.type == 'postgres' else '') }}
{% endmacro %}
