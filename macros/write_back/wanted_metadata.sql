{# What the store wants on a relation: {'comments': {id: text}, 'tags': {id: {name: value}}}. #}
{% macro wanted_metadata(relation) %}
    {% set wanted = {'comments': {}, 'tags': {}} %}
    {% set store = fivetran_lineage.store_contents() %}
    {% if ['wanted_comments', 'written_tags', 'tags'] | reject('in', store.tables) | list %}
        {{ return(wanted) }}
    {% endif %}

    {% set prefix = fivetran_lineage.table_id(fivetran_lineage.relation_parts(relation)) ~ '.' %}
    {% set is_of_relation -%}
        substring(subject_id || '.', 1, {{ prefix | length }}) = {{ fivetran_lineage.text_literal(prefix) }}
    {%- endset %}
    {# This model may be built before `create_store` has given a table its run columns. #}
    {% set rows = {} %}
    {% for name in ('wanted_comments', 'written_tags', 'tags') %}
        {% set has_runs = 'retired_in_run' in store.columns[name] and 'leases' in store.tables %}
        {% set table = store.tables[name] %}
        {% do rows.update({name: fivetran_lineage.committed_rows(table, store.tables.leases) if has_runs else table}) %}
    {% endfor %}
    {# A tag that `apply` could not set is not in written_tags, and so cannot fail a build here. #}
    {% set query %}
        select subject_id, '' as tag_name, text from {{ rows.wanted_comments }} as wanted
        where {{ is_of_relation }}
        union all
        select subject_id, tag_name, tag_value from {{ rows.written_tags }} as written
        where {{ is_of_relation }}
        {#- BigQuery's labels and policy tags are not spelled as `tags` lists them. #}
        {%- if target.type != 'bigquery' %} and row_id in (select row_id from {{ rows.tags }} as listed){% endif %}
    {% endset %}
    {% for id, tag_name, text in run_query(query).rows %}
        {% if tag_name %}
            {% do wanted.tags.setdefault(id, {}).update({tag_name: text}) %}
        {% else %}
            {% do wanted.comments.update({id: text}) %}
        {% endif %}
    {% endfor %}
    {{ return(wanted) }}
{% endmacro %}
