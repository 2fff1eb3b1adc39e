-- Whatever reads a Platform table depends on this, so that no two threads ask for the catalog at once.
select {{ fivetran_lineage.platform_catalog() | length }} as table_count
