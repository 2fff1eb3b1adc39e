{# The newest format of the store that this package reads: see docs/compatibility.md. #}
{% macro store_format() %}
    {{ return(2) }}
{% endmacro %}


{# The version in dbt_project.yml, which a macro cannot read. #}
{% macro package_version() %}
    {{ return('0.2.0') }}
{% endmacro %}
