{% macro name_quote() %}
    {{ return('`' if target.type in ('bigquery', 'databricks') else '"') }}
{% endmacro %}


{% macro quoted_name(name) %}
    {% set mark = fivetran_lineage.name_quote() %}
    {% set escaped = name.replace('\\', '\\\\').replace(mark, '\\' ~ mark) if target.type == 'bigquery'
        else name.replace(mark, mark ~ mark) %}
    {{ return(mark ~ escaped ~ mark) }}
{% endmacro %}


{% macro quoted_path(parts) %}
    {% set quoted = [] %}
    {% for part in parts %}
        {% do quoted.append(fivetran_lineage.quoted_name(part)) %}
    {% endfor %}
    {{ return(quoted | join('.')) }}
{% endmacro %}


{# Users write `identifier: '"Order"'` to force quoting. The quotes are no part of the name. #}
{% macro unquoted_name(name) %}
    {% if name and name | length > 2 and name[0] in '"`' and name.endswith(name[0]) %}
        {{ return(name[1:-1].replace(name[0] ~ name[0], name[0])) }}
    {% endif %}
    {{ return(name) }}
{% endmacro %}
