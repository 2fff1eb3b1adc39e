{# The committed rows of a table of the store, as a subquery that needs an alias. `--empty` keeps them. #}
{% macro store_table(name) %}
    {% set declared = fivetran_lineage.store_tables(name) | first if execute else {'identifier': name} %}
    {% set table = fivetran_lineage.store_relation(declared.identifier).render() %}
    {% set rows = fivetran_lineage.committed_rows(table, fivetran_lineage.store_relation('leases').render()) %}
    {% if declared.identifier != name %}
        {% set columns = declared.columns | map(attribute='name') | join(', ') %}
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
