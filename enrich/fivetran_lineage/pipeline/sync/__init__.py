"""`lineage sync`: reads dbt, Fivetran and other systems, and makes the store match them."""
