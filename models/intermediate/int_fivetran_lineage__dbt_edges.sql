{{ config(
    materialized='table',
    post_hook=[
        "{{ fivetran_lineage.insert_later_batches(fivetran_lineage.dbt_edge_rows()) }}",
        "{{ fivetran_lineage.analyze() }}"
    ]
) }}

{{ fivetran_lineage.select_first_batch(fivetran_lineage.dbt_edge_rows()) }}
