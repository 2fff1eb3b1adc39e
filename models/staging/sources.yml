version: 2

# It only tells the `lineage` command where the Platform schema is. The models find their tables in
# the warehouse's catalog. It is disabled for the reason that models/store/store.yml gives.
sources:
  - name: fivetran_lineage_platform
    database: "{{ var('fivetran_platform_database', none) or target.database }}"
    schema: "{{ var('fivetran_platform_schema', none) or 'fivetran_metadata' }}"
    config:
      enabled: false
    tables:
      - name: connection
