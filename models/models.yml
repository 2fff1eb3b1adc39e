version: 2

models:
  - name: lineage__fivetran_edges
    description: >
      One row per source column and the column that Fivetran lands it in. A landed column with no
      source has one row too.
    columns:
      - name: from_id
        description: >
          `<source_system>://<connection_name>/<source_schema>/<source_table>/<source_column>`.
          Null when the landed column has no source.
      - name: to_id
        description: >
          The landed column, as `database.schema.table.column` in lower case. Null when its
          database is not known: see link_status.
      - &connection_id
        name: connection_id
        description: Fivetran's id of the connection.
      - &connection_name
        name: connection_name
        description: The connection's name, or its id if the name is not known. Not unique.
      - &source_system
        name: source_system
        description: The connector's service id, such as `salesforce`. `fivetran` if not known.
      - name: source_schema
        description: The schema at the source, if it has one.
      - name: source_table
        description: >
          The table at the source. For a column with no source, the table that feeds its table, if
          there is just one.
      - name: source_column
        description: The column at the source. Null when there is none.
      - name: source_type
        description: The source column's type, as Fivetran spells it.
      - name: is_primary_key
        description: Whether the source column is part of its table's primary key.
      - &destination_id
        name: destination_id
        description: Fivetran's id of the destination.
      - name: destination_database
        description: >
          The database that holds the landed table. Null if it is in another warehouse, or not
          known.
      - name: destination_schema
        description: The landed schema, as Fivetran spells it.
      - name: destination_table
        description: The landed table, as Fivetran spells it.
      - name: destination_column
        description: The landed column, as Fivetran spells it.
        data_tests: [not_null]
      - name: destination_type
        description: The landed column's type, as Fivetran spells it.
      - name: has_source
        description: False where Fivetran names no source column, as for its system columns.
      - name: link_status
        description: >
          `dbt_source` if a dbt source names the landed table, or `no_dbt_source` if it is in this
          warehouse and none does. `other_destination` if it belongs to another destination.
          `ambiguous` if its database is not known, in which case set the var
          fivetran_destination_databases.
      - name: is_connection_deleted
        description: >
          Whether the connection is deleted. Its table remains, and dbt may still read it.
      - name: state
        description: >
          `synced`, or why no more values arrive: `blocked`, `disabled` (its table or schema is),
          `dropped` (at the source, or from the warehouse) or `connection_deleted`.
      - name: is_active
        description: Whether the state is `synced`. If not, values that landed earlier may remain.
      - name: connection_state
        description: "`deleted`, or from the REST API `connected`, `paused`, `broken` or `incomplete`."
      - name: pii_handling
        description: >
          What this connection does with new values: `blocked`, `hashed` or `clear`, or `unknown` if
          neither the REST API nor the log says. lineage__pii says what the column already holds.
      - name: holds_old_values
        description: >
          Whether a blocked column still holds values, or a hashed column still holds values that
          are not hashes. Null if it was not checked.
      - name: sync_mode
        description: "`history`, `soft_delete` or `live`, from the REST API or the system columns, else `unknown`."
      - name: evidence
        description: >
          `platform` (the Platform Connector's lineage), `api` (the REST API) or `inferred` (we
          assume that the source column has the landed column's name).
      - &confidence
        name: confidence
        description: From 0 to 1. An edge that Fivetran or dbt states has 1, and an inferred one less.

  - name: lineage__table_edges
    description: >
      One row per hop between tables, from a source system through Fivetran and dbt to an exposure.
      Tables whose database is not known, and this package's own models, are left out.
    columns:
      - name: from_id
        description: >
          `database.schema.table` in lower case, or
          `<source_system>://<connection_name>/<source_schema>/<source_table>`.
        data_tests: [not_null]
      - name: to_id
        description: "`database.schema.table` in lower case, or `exposure://<package>/<name>`."
      - name: from_kind
        description: "`source_table` (in a source system); dbt's `source`, `seed`, `model` or `snapshot`; or, for a table that only SQL names, `landed_table` if Fivetran writes it and else `external`."
      - name: to_kind
        description: "`landed_table` (no dbt source names it), or dbt's `source`, `model`, `snapshot` or `exposure`."
      - name: connection_id
        description: The Fivetran connection that makes the hop. Null for a hop within dbt.
      - name: from_unique_id
        description: dbt's id of the parent node. Null for a Fivetran hop, and for a table that only SQL names.
      - name: to_unique_id
        description: dbt's id of the child node. Null for a Fivetran hop.
      - name: evidence
        description: >
          For a Fivetran hop, as in lineage__fivetran_edges. Otherwise `dbt` for a ref(), source()
          or depends_on, or `sql` if `lineage sync` found that a model reads the table without one.
      - *confidence

  - name: lineage__schema_changes
    description: >
      One row per change to a schema, a table, a column or a connection. Changes come from
      Fivetran's log, change-event tables and audit trail, and from what `lineage sync` finds in the
      REST API and the warehouse. Reports of the same schema change within 24 hours make one row.
    columns:
      - name: change_id
        description: A hash of what changed, how and when.
        data_tests: [unique]
      - *connection_id
      - *connection_name
      - name: detected_at
        description: When the change was first reported, in UTC.
      - name: change_type
        description: >
          A name such as `column_added`. It joins `schema_`, `table_` or `column_` to `added`,
          `dropped`, `retyped` or `altered`, and starts with `source_` if the change was seen only
          at the source. The schema config gives `column_hashed`, `column_unhashed`,
          `column_blocked`, `column_unblocked`, and `table_` or `schema_` with `disabled` or
          `enabled`. The audit trail gives `connection_` with `created`, `edited`, `paused`,
          `resumed`, `deleted` or `access_changed`. `column_renamed` is a guess from a drop and an
          addition. `scratch_column` is the temporary column of a type change, and loses no data.
      - name: subject_id
        description: The id of the landed table or column, where it is known.
      - name: source_schema
        description: The schema at the source, for a change that was reported there.
      - name: source_table
        description: The table at the source, for a change that was reported there.
      - name: source_column
        description: The column at the source, for a change that was reported there.
      - name: destination_schema
        description: The landed schema. Null if the event names none and several could be meant.
      - name: destination_table
        description: The landed table. Null for a schema, or for something that never landed.
      - name: destination_column
        description: The landed column. Null for a table, or for a column that never landed.
      - name: data_type
        description: The column's new type, as Fivetran spells it.
      - name: detail
        description: More on the change, such as the old type, the old name, or the names of a connection's settings.
      - name: reported_by
        description: "`log`, `change_event`, `both`, `audit_trail` or `sync`."
      - name: evidence
        description: "`platform`, `api`, `warehouse` or `inferred`."
      - name: changed_by
        description: The Fivetran user who changed the configuration, by name or else by id. Null if none is on record.
      - name: changed_by_id
        description: That user's id in Fivetran.
      - name: changed_via
        description: "`ui`, `api` or `system`, where that is on record."

  - name: lineage__sync_runs
    description: One row per sync of a connection, as far back as Fivetran's log goes.
    columns:
      - name: sync_run_id
        description: A key that every sync has, with or without a sync_id.
        data_tests: [unique]
      - name: sync_id
        description: Fivetran's id of the sync. Null in old logs.
      - *connection_id
      - *connection_name
      - *source_system
      - *destination_id
      - name: status
        description: >
          Fivetran's `SUCCESSFUL`, `FAILURE`, `FAILURE_WITH_TASK`, `RESCHEDULED` or `CANCELED`.
          `INCOMPLETE` if no end is logged, and `UNKNOWN` if the end has no status.
      - name: reason
        description: Fivetran's reason for the status. It can quote an error from the source.
      - name: started_at
        description: The start, in UTC. Null if the log begins after it.
      - name: ended_at
        description: The end, in UTC.
      - name: duration_seconds
        description: Seconds from start to end.
      - name: rows_written
        description: >
          Rows inserted or replaced. This and the other counts are null if the sync logged none.
      - name: rows_updated
        description: Rows updated.
      - name: rows_deleted
        description: Rows deleted.
      - name: rows_modified
        description: Rows changed by any operation, including those that the log does not name.

  - name: lineage__cost
    description: >
      One row per month and synced table, with its monthly active rows (MAR) and its share of the
      bill. A destination's rows for a month add up to Fivetran's own figures. If a month has a bill
      but no paid MAR, it has one row with no connection or table.
    columns:
      - name: cost_id
        description: A hash of the month, destination, connection name, schema and table.
        data_tests: [unique]
      - name: month
        description: The first day of the month, in UTC. The current month is incomplete.
        data_tests: [not_null]
      - *destination_id
      - name: connection_id
        description: >
          The id of the connection with that name, preferring a live one to a deleted one. Null if
          there is none, as for HVR.
      - name: connection_name
        description: The name under which Fivetran counted the rows.
      - name: source_system
        description: The connector's service id, such as `salesforce`. Null if not known.
      - name: schema_name
        description: The landed schema, as Fivetran spells it.
      - name: table_name
        description: The landed table, as Fivetran spells it.
      - name: table_id
        description: >
          The landed table, as `database.schema.table` in lower case. Null if it is not in this
          warehouse's lineage. Below the Enterprise plan, `lineage sync` fills it in.
      - name: paid_mar
        description: Active rows that Fivetran charges for.
      - name: free_mar
        description: All other active rows, such as those of a first sync, a trial or a system table.
      - name: total_mar
        description: Paid and free rows together.
      - name: estimated_spend
        description: >
          The destination's dollars for the month (usage_cost), shared out by paid MAR. It is an
          estimate, since Fivetran's price per row differs by connection and the bill can include
          other charges. Null if Fivetran reports no dollars for that month.
      - name: estimated_credits
        description: >
          The month's credits (credits_used), shared out in the same way. Null if none are reported.
