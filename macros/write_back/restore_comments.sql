{#
    Writes where there is no comment, or only the YAML's own. pipeline/apply/comments.py has the same rules.
    Returns the texts that are now ours, as (column or none, its YAML, text).
#}
{% macro restore_comments(node, built, wanted) %}
    {% set changes, ours = fivetran_lineage.comments_to_restore(node, built, wanted) %}
    {% if changes %}
        {% do adapter.dispatch('write_comments', 'fivetran_lineage')(built, changes) %}
    {% endif %}
    {{ return(ours) }}
{% endmacro %}


{# The texts to write, by column or none, and what `restore_comments` returns. #}
{% macro comments_to_restore(node, built, wanted) %}
    {% set documented = {} %}
    {% for key, column in node.columns.items() %}
        {% do documented.update({fivetran_lineage.unquoted_name(key) | lower: column}) %}
    {% endfor %}

    {% set changes, ours = {}, [] %}
    {% for name, id in fivetran_lineage.subject_ids(built).items() if id in wanted %}
        {% set docs = node if name is none else node.columns.get(name) or documented.get(name | lower, {}) %}
        {% set yaml = (docs.get('description') or '') | trim %}
        {% set text, present = wanted[id], built.comments[name] or '' %}
        {# On Snowflake, `persist_docs` writes each $ as [$]. #}
        {% set is_there = present in (text, text.replace('$', '[$]')) %}
        {% set is_free = not present or (yaml and present | trim in (yaml, yaml.replace('$', '[$]'))) %}
        {# Text that does not begin with the YAML's is older than the YAML. #}
        {% if text.startswith(yaml) and (is_there or is_free) %}
            {% do changes.update({} if is_there else {name: text}) %}
            {% do ours.append((name, docs, text)) %}
        {% endif %}
    {% endfor %}
    {{ return((changes, ours)) }}
{% endmacro %}


{% macro default__write_comments(built, comments) %}
    {% set relation = fivetran_lineage.quoted_path(built.parts) %}
    {% set statements = [] %}
    {% for column, text in comments.items() %}
        {% set subject = built.kind ~ ' ' ~ relation if column is none
            else 'column ' ~ relation ~ '.' ~ fivetran_lineage.quoted_name(column) %}
        {% do statements.append('comment on ' ~ subject ~ ' is ' ~ fivetran_lineage.text_literal(text)) %}
    {% endfor %}
    {% do run_query(statements | join(';\n')) %}
{% endmacro %}
