{#
    The log's model forgets the days that have changed, and then reads those again. Our other models
    always select every row, so one that is made incremental must start empty.
#}
{% macro clear_if_incremental() %}
    {%- set keeps_days = model.name == 'int_fivetran_lineage__log' and not flags.FULL_REFRESH -%}
    {%- if keeps_days and target.type == 'databricks' and is_incremental() -%}
        {#- Its DELETE takes no subquery that has another inside. -#}
        merge into {{ this }} as held using ({{ fivetran_lineage.log_days() }}) as days
        on held.watermark = days.watermark
        when not matched by source then delete
    {%- elif is_incremental() -%}
        delete from {{ this }}
        {%- if keeps_days %}
        where watermark not in (select watermark from ({{ fivetran_lineage.log_days() }}) as days)
        {%- else %}
        where true
        {%- endif %}
    {%- endif -%}
{% endmacro %}
