{{ config(
    materialized='table',
    pre_hook="{{ fivetran_lineage.without_jit() }}",
    post_hook="{{ fivetran_lineage.analyze() }}"
) }}

{{ fivetran_lineage.union_parts('activity') }}
