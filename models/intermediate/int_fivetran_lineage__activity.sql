{{ config(materialized='table', post_hook="{{ fivetran_lineage.analyze() }}") }}

{{ fivetran_lineage.union_parts('activity') }}
