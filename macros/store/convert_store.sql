{#
    The only code that knows an earlier format. `create_store` calls it once today's tables and columns
    exist, and records the new format after it. A conversion that is killed starts again from the top,
    so each statement must be safe to repeat. End each with a semicolon.

    The rows of format 1 name no run, and such rows count as committed.
#}
{% macro convert_store(format, formats) %}
    {% if format == 1 %}
        {# It kept a throttled request as a lasting failure, under these words. #}
        delete from {{ fivetran_lineage.beside(formats, 'llm_replies') }}
        where problem = 'the endpoint answered HTTP 400';

        {# Its models' SQL would show retired rows. The next writer checks that the views are new. #}
        update {{ fivetran_lineage.beside(formats, 'leases') }} set models_lag = true where purpose = 'writing';
        delete from {{ fivetran_lineage.beside(formats, 'model_definitions') }} where true;
    {% endif %}
{% endmacro %}


{# Another table of the store, with all of its rows. #}
{% macro beside(formats, name) %}
    {{ return(formats.replace_path(identifier=name).render()) }}
{% endmacro %}
