{#
    The warehouse's word for one of our types: text, boolean, integer, bigint, double precision,
    numeric(p, s), date, or timestamp, which is in UTC and has no zone.
#}
{% macro type_name(type) %}
    {{ return(adapter.dispatch('type_name', 'fivetran_lineage')(type)) }}
{% endmacro %}

{% macro default__type_name(type) %}
    {{ return(type) }}
{% endmacro %}


{% macro as_type(value, type='text') %}
    {{ return('cast(' ~ value ~ ' as ' ~ fivetran_lineage.type_name(type) ~ ')') }}
{% endmacro %}


{# Text as a 64-bit integer, or null if it is not one. #}
{% macro try_bigint(text) %}
    {{ return(adapter.dispatch('try_bigint', 'fivetran_lineage')(text)) }}
{% endmacro %}

{% macro default__try_bigint(text) -%}
    try_cast({{ text }} as bigint)
{%- endmacro %}


{# A zoned timestamp as a plain one in UTC. A bare cast would use the connection's time zone. #}
{% macro to_utc(timestamp) %}
    {{ return(adapter.dispatch('to_utc', 'fivetran_lineage')(timestamp)) }}
{% endmacro %}

{% macro default__to_utc(timestamp) -%}
    ({{ timestamp }} at time zone 'UTC')
{%- endmacro %}


{# Whether a type, as the catalog names it in lower case, is a timestamp with a zone. #}
{% macro is_zoned(type) %}
    {{ return(type in ('timestamp with time zone', 'timestamp_tz', 'timestamp_ltz')
        or (type == 'timestamp' and target.type in ('bigquery', 'databricks'))) }}
{% endmacro %}


{% macro utc_now() %}
    {# Redshift has `current_timestamp` only on its leader node, which reads no table. #}
    {{ return(fivetran_lineage.to_utc('cast(getdate() as timestamptz)' if target.type == 'redshift' else 'current_timestamp')) }}
{% endmacro %}


{% macro hours_later(timestamp, hours) %}
    {{ return(adapter.dispatch('hours_later', 'fivetran_lineage')(timestamp, hours)) }}
{% endmacro %}

{% macro default__hours_later(timestamp, hours) -%}
    ({{ timestamp }} + interval '{{ hours }} hours')
{%- endmacro %}


{% macro seconds_between(start, end) %}
    {{ return(adapter.dispatch('seconds_between', 'fivetran_lineage')(start, end)) }}
{% endmacro %}

{% macro default__seconds_between(start, end) -%}
    {{ dbt.datediff(start, end, 'second') }}
{%- endmacro %}


{# A VARIANT, a SUPER or BigQuery's JSON, as JSON text. #}
{% macro variant_to_text(variant) %}
    {{ return(adapter.dispatch('variant_to_text', 'fivetran_lineage')(variant)) }}
{% endmacro %}

{% macro default__variant_to_text(variant) -%}
    {{ fivetran_lineage.as_type(variant) }}
{%- endmacro %}

{% macro duckdb__variant_to_text(variant) -%}
    cast(cast({{ variant }} as json) as text)
{%- endmacro %}
