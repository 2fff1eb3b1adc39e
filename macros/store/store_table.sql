{#
    The committed rows of a table of the store, as a subquery that needs an alias.
    Unlike a bare source(), it keeps its rows under `--empty`.
#}
{% macro store_table(name) %}
    {% set table = fivetran_lineage.store_relation(name).render() %}
    {{- return(fivetran_lineage.committed_rows(table, fivetran_lineage.store_relation('leases').render())) -}}
{% endmacro %}


{# A run counts once `leases` no longer has it as open. store/runs.py has the same condition. #}
{% macro committed_rows(table, leases) %}
    {% set unfinished = '(select open_run from ' ~ leases ~ ' where open_run is not null)' %}
    {{- return(
        '(select * from ' ~ table ~ ' where coalesce(added_in_run, 0) not in ' ~ unfinished
        ~ ' and (retired_in_run is null or retired_in_run in ' ~ unfinished ~ '))'
    ) -}}
{% endmacro %}
