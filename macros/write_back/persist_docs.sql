{#
    `persist_docs` runs after the hooks. It writes the YAML's text over ours, blanks each column
    that the YAML lists without one, and on Snowflake each that it does not list. So it is given
    our texts to write. `model` is this run's own copy: the manifest does not change.

    dbt v2 lets nothing change `model`, so there the texts are written again at the end of the run.
    On Databricks `persist_docs` runs before the hooks, so there is nothing to outlast.
#}
{% macro outlast_persist_docs(texts, wanted) %}
    {% set persisted = [] %}
    {% for name, docs, text in texts if target.type != 'databricks'
        and (config.persist_relation_docs() if name is none else config.persist_column_docs()) %}
        {% do persisted.append((name, docs, text)) %}
    {% endfor %}

    {% if dbt_version.startswith('1.') %}
        {# Elsewhere than on Snowflake, dbt fails on a text that holds its own quoting mark. #}
        {% for name, docs, text in persisted if '$dbt_comment_literal_block$' not in text %}
            {% if docs %}
                {% do docs.update({'description': text}) %}
            {% elif model.columns and target.type == 'snowflake' %}
                {% do model.columns.update({name: {'name': name, 'description': text, 'quote': true}}) %}
            {% endif %}
        {% endfor %}
    {% elif persisted %}
        {% set overwritten = fivetran_lineage.overwritten_comments() %}
        {# v2 does not show a macro whether on-run-end has the call. #}
        {% if not overwritten %}
            {% do log(
                'fivetran_lineage: on dbt v2, the comments that persist_docs overwrites are restored '
                ~ 'at the end of the run, provided that on-run-end calls restore_metadata() too.',
                info=true
            ) %}
        {% endif %}
        {% do overwritten.append({'node': model, 'relation': this, 'wanted': wanted}) %}
    {% endif %}
{% endmacro %}


{% macro restore_overwritten_comments() %}
    {% for each in fivetran_lineage.overwritten_comments() %}
        {% set built = fivetran_lineage.describe_relation(each.relation) %}
        {% if built %}
            {% do fivetran_lineage.restore_comments(each.node, built, each.wanted) %}
        {% endif %}
    {% endfor %}
{% endmacro %}


{# A list that the run's hooks share. #}
{% macro overwritten_comments() %}
    {{ return(graph.setdefault('fivetran_lineage_overwritten_' ~ invocation_id, [])) }}
{% endmacro %}
