{# Each draft, under the id that its table or column has now. #}
{% macro placed_drafts() %}
    select
        drafts.description_id,
        coalesce(moved.subject_id, drafts.subject_id) as subject_id,
        drafts.kind,
        coalesce(moved.version, drafts.version) as version,
        drafts.text,
        drafts.author,
        drafts.created_at,
        drafts.flag,
        drafts.was_inherited,
        drafts.twin_key,
        moved.is_anchored
    from {{ fivetran_lineage.store_table('drafts') }} as drafts
    left join {{ fivetran_lineage.store_table('moved_drafts') }} as moved
        on moved.description_id = drafts.description_id
    where moved.description_id is null or moved.subject_id is not null
{% endmacro %}
