{#
    A post-hook that puts back the comments and tags of the last `lineage apply`:

        +post-hook: "{{ fivetran_lineage.restore_metadata() }}"

    On dbt v2, a project with `persist_docs` also calls it from `on-run-end`.
    It runs its own statements and returns nothing, so that no one's text is ever rendered as Jinja.
#}
{% macro restore_metadata() %}
    {% if execute and model.resource_type == 'operation' %}
        {% do fivetran_lineage.restore_overwritten_comments() %}
    {% elif execute and config.get('materialized') != 'ephemeral' and model.package_name != 'fivetran_lineage' %}
        {% set wanted = fivetran_lineage.wanted_metadata(this) %}
        {% set built = fivetran_lineage.describe_relation(this) if wanted.comments or wanted.tags %}
        {% if built %}
            {% do adapter.dispatch('restore_on', 'fivetran_lineage')(built, wanted) %}
        {% endif %}
    {% endif %}
    {{ return('') }}
{% endmacro %}


{% macro default__restore_on(built, wanted) %}
    {# Tags first: a masking policy may be waiting for them. #}
    {% if wanted.tags %}
        {% do adapter.dispatch('restore_tags', 'fivetran_lineage')(built, fivetran_lineage.subject_ids(built), wanted.tags) %}
    {% endif %}
    {# Tagging takes a while, in which a person may have written a comment. #}
    {% set now = fivetran_lineage.describe_relation(this) if wanted.tags and wanted.comments else built %}
    {% if now %}
        {% set texts = fivetran_lineage.restore_comments(model, now, wanted.comments) %}
        {% do fivetran_lineage.outlast_persist_docs(texts, wanted.comments) %}
    {% endif %}
{% endmacro %}


{# The id of each column by its name, and of the table by none. #}
{% macro subject_ids(built) %}
    {% set table = fivetran_lineage.table_id(built.parts) %}
    {% set spellings = {} %}
    {% for name in built.comments if name is not none %}
        {% do spellings.setdefault(name.lower(), []).append(name) %}
    {% endfor %}
    {% set ids = {none: table} %}
    {% for names in spellings.values() %}
        {% for name in names %}
            {% set part = '"' ~ name.replace('"', '""') ~ '"' if names | length > 1 else fivetran_lineage.table_id([name]) %}
            {% do ids.update({name: table ~ '.' ~ part}) %}
        {% endfor %}
    {% endfor %}
    {{ return(ids) }}
{% endmacro %}


{# For a warehouse that has no tags. `ids` are as `subject_ids` gives them, and `wanted` is {id: {name: value}}. #}
{% macro default__restore_tags(built, ids, wanted) %}
{% endmacro %}
