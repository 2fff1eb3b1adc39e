{{ config(materialized='table') }}

{{ fivetran_lineage.union_parts('activity') }}
