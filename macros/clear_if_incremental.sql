{#
    The log's model forgets the days that have changed, and then reads those again. Our other models
    always select every row, so one that is made incremental must start empty.
#}
{% macro clear_if_incremental() %}
    {%- if is_incremental() -%}
        delete from {{ this }}
        {%- if model.name == 'int_fivetran_lineage__log' and not flags.FULL_REFRESH %}
        where watermark not in (select watermark from ({{ fivetran_lineage.log_days() }}) as days)
        {%- else %}
        where true
        {%- endif %}
    {%- endif -%}
{% endmacro %}
