{#
    The decision that stands on each draft. An `undo` takes back the last one that stood, so each
    draft's rows are a stack, and this is its top. store/history.py has the same rule.
#}
{% macro standing_reviews() %}
    {%- set step = "case when decision = 'undo' then -1 else 1 end" %}
    select *
    from (
        select
            stacked.*,
            row_number() over (partition by description_id order by decided_at desc) as newness
        from (
            select
                reviews.*,
                sum({{ step }}) over (
                    partition by description_id order by decided_at rows between unbounded preceding and current row
                ) as place,
                sum({{ step }}) over (partition by description_id) as height
            from {{ fivetran_lineage.store_table('reviews') }} as reviews
        ) as stacked
        where {{ fivetran_lineage.often("decision <> 'undo' and place = height") }}
    ) as ranked
    where {{ fivetran_lineage.often("newness = 1") }}
{% endmacro %}
