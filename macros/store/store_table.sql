{#
    The committed rows of a table of the store, as a subquery that needs an alias.
    Unlike a bare source(), it keeps its rows under `--empty`.
#}
{% macro store_table(name) %}
    {% set table = source('fivetran_lineage_store', name).render() %}
    {% set rows = fivetran_lineage.committed_rows(table, source('fivetran_lineage_store', 'leases').render()) %}
    {% set declared = graph.sources['source.fivetran_lineage.fivetran_lineage_store.' ~ name] if execute else none %}
    {% if declared and declared.identifier != name %}
        {% set columns = declared.columns.values() | map(attribute='name') | join(', ') %}
        {{- return('(select ' ~ columns ~ ' from ' ~ rows ~ " as committed where record_type = '" ~ name ~ "')") -}}
    {% endif %}
    {{- return(rows) -}}
{% endmacro %}


{# A run counts once `leases` no longer has it as open. store/runs.py has the same condition. #}
{% macro committed_rows(table, leases) %}
    {% set unfinished = '(select open_run from ' ~ leases ~ ' where open_run is not null)' %}
    {{- return(
        '(select * from ' ~ table ~ ' where coalesce(added_in_run, 0) not in ' ~ unfinished
        ~ ' and (retired_in_run is null or retired_in_run in ' ~ unfinished ~ '))'
    ) -}}
{% endmacro %}
