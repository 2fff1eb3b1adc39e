{# Any text, or none, as a SQL literal. #}
{% macro text_literal(text) %}
    {{ return(fivetran_lineage.text_literals([text])) }}
{% endmacro %}


{# Literals joined by commas. It runs for every row of dbt's graph, so it calls no other macro. #}
{% macro text_literals(texts) %}
    {% set type = target.type %}
    {% set has_escapes = type in ('snowflake', 'bigquery', 'databricks') %}
    {% set quote = "\\'" if type in ('bigquery', 'databricks') else "''" %}
    {% set literals = [] %}
    {% for text in texts %}
        {% if has_escapes %}
            {% set escaped = text | replace('\\', '\\\\') | replace('\n', '\\n') | replace('\r', '\\r') %}
            {# Spark puts a variable's value in place of ${name}, even inside a literal. #}
            {% set escaped = escaped | replace('${', '$\\{') if type == 'databricks' else escaped %}
        {% elif type == 'redshift' %}
            {# dbt-redshift splits SQL at semicolons, and takes a backslash before a quote for an escape. #}
            {% set escaped = (text ~ "'") | replace('\\', '\\\\') | replace("\\\\'", "\\134'") %}
            {% set escaped = escaped[:-1] %}
        {% else %}
            {% set escaped = text %}
        {% endif %}
        {% do literals.append('null' if text is none else "'" ~ escaped | replace("'", quote) ~ "'") %}
    {% endfor %}
    {{ return(literals | join(', ')) }}
{% endmacro %}


{# Lower case as Python has it, so that ids built in SQL equal the sidecar's. #}
{% macro lower_case(text) %}
    {{ return(adapter.dispatch('lower_case', 'fivetran_lineage')(text)) }}
{% endmacro %}

{% macro default__lower_case(text) -%}
    lower({{ text }})
{%- endmacro %}

{# It maps one letter at a time, and so misses the dotted I and the sigma that ends a word. #}
{% macro duckdb__lower_case(text) -%}
    lower(regexp_replace(replace({{ text }}, 'İ', 'i' || chr(775)), '(\pL)Σ(\PL|$)', '\1ς\2', 'g'))
{%- endmacro %}


{# The MD5 of a text, in lower-case hex. dbt's own `hash` reads only 256 bytes on Redshift. #}
{% macro md5(text) %}
    {{ return(adapter.dispatch('md5', 'fivetran_lineage')(text)) }}
{% endmacro %}

{% macro default__md5(text) -%}
    md5({{ text }})
{%- endmacro %}
