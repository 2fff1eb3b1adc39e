{# A post-hook. No match at all is what a wrong set-up looks like, so it must not pass in silence. #}
{% macro report_links() %}
    {% if not execute %}
        {{ return('') }}
    {% endif %}
    {% do fivetran_lineage.report_missing_tables(fivetran_lineage.platform_catalog()) %}
    {% set query %}
        select link_status, count(*)
        from (
            select distinct link_status, destination_id, lower(destination_schema) as schema_key, lower(destination_table) as table_key
            from {{ this }}
            where part = 'landed_tables' and not is_superseded
        ) as landed
        group by link_status
        order by 2 desc, 1
    {% endset %}
    {% set reasons = {
        'no_dbt_source': 'that no dbt source names (compare their schema and identifier)',
        'other_destination': 'in another destination',
        'ambiguous': 'whose database is not known (set the var fivetran_destination_databases)'
    } %}
    {% set tally = namespace(linked=0, total=0, unlinked=[]) %}
    {% for status, tables in run_query(query).rows %}
        {% set tally.total = tally.total + tables | int %}
        {% if status == 'dbt_source' %}
            {% set tally.linked = tables | int %}
        {% else %}
            {% do tally.unlinked.append(tables | int ~ ' ' ~ reasons[status]) %}
        {% endif %}
    {% endfor %}

    {% set summary = 'fivetran_lineage: linked ' ~ tally.linked ~ ' of ' ~ tally.total ~ ' landed tables to dbt sources' %}
    {% set message = ([summary] + tally.unlinked) | join('; ') ~ '.' %}
    {% if tally.linked %}
        {% do log(message, info=true) %}
    {% elif tally.total %}
        {% do exceptions.warn(message) %}
    {% endif %}
    {{ return('') }}
{% endmacro %}
