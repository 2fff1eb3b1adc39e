version: 2

# The one definition of the store. These are sources and not models, because no dbt flag or
# config can empty a source. `create_store` makes the tables, and the `lineage` command fills them.
# A `row_id` is a hash of the rest of its row, so that a run writes only what has changed.
# `create_store` gives each table the columns `added_in_run` and `retired_in_run` too, apart from
# `formats`, `leases` and `decisions`. Read a table through `store_table`, which heeds them.
# Tables with the same `identifier` share one relation, so that a project gains few. It has the
# columns of them all, and `record_type` names the table that a row belongs to.
sources:
  - name: fivetran_lineage_store
    description: >
      The state of the `lineage` command. Apart from inserts into `decisions`, its tables are not
      promised, and may change with any release. Query the `lineage__` models instead.
    database: "{{ var('fivetran_lineage_store_database', none) or target.database }}"
    schema: "{{ var('fivetran_lineage_store_schema', none) or target.schema ~ '_lineage_store' }}"
    config:
      # `state:modified` compares a source's database and schema, so an enabled one would count as
      # changed on every other target. The command finds this one under `disabled` in the manifest,
      # and the macros find its tables in the `meta` of the model at the end of this file.
      enabled: false
      meta:
        target_name: "{{ target.name }}"
    tables: &tables
      - name: formats
        description: The format versions that this store has had. The highest is the current one.
        columns:
          - {name: format_version, data_type: integer}

      - name: leases
        description: Who is writing, who is publishing, and each run that was abandoned. Never empty it.
        columns:
          - {name: purpose, data_type: text}
          - {name: holder, data_type: bigint}
          - {name: machine, data_type: text}
          - {name: pid, data_type: bigint}
          - {name: session_id, data_type: bigint}
          - {name: renewed_at, data_type: timestamp}
          - {name: open_run, data_type: bigint, description: "A run that has not committed, whose writes do not count."}
          - {name: dead_rows, data_type: bigint}
          - {name: models_lag, data_type: boolean}
          - {name: last_run, data_type: bigint, description: The last run that committed a change.}

      - name: last_sync
        identifier: bookkeeping
        description: The day of the last complete sync, and the time of the last one that changed something.
        columns:
          - {name: row_id, data_type: text}
          - {name: synced_on, data_type: date}
          - {name: changed_at, data_type: timestamp}

      - name: projects
        identifier: bookkeeping
        description: The dbt projects that share this store.
        columns:
          - {name: row_id, data_type: text}
          - {name: project, data_type: text}
          - {name: target_name, data_type: text}
          - {name: target_schema, data_type: text}
          - {name: uses_fivetran, data_type: boolean}

      - name: dbt_tables
        identifier: bookkeeping
        description: For each project, each node and each table that its SQL names, with a hash of what was traced.
        columns:
          - {name: row_id, data_type: text}
          - {name: project, data_type: text}
          - {name: table_id, data_type: text}
          - {name: input_hash, data_type: text}
          - {name: output_hash, data_type: text}
          - {name: kind, data_type: text}
          - {name: is_foreign, data_type: boolean}
          - {name: is_open, data_type: boolean}
          - {name: links, data_type: text}
          - {name: traced_schema, data_type: text}
          - {name: claims, data_type: text}

      - name: dbt_parts
        identifier: documents
        description: What each project says of a table's columns and edges, as JSON. The graph is made from these.
        columns:
          - {name: row_id, data_type: text}
          - {name: project, data_type: text}
          - {name: table_id, data_type: text}
          - {name: part, data_type: text}

      - name: table_hashes
        identifier: bookkeeping
        description: For each table, a hash of what each step of a run last made of it.
        columns:
          - {name: row_id, data_type: text}
          - {name: table_id, data_type: text}
          - {name: step, data_type: text}
          - {name: content_hash, data_type: text}

      - name: table_shapes
        identifier: bookkeeping
        description: What a run must know of each table without loading its columns.
        columns:
          - {name: row_id, data_type: text}
          - {name: table_id, data_type: text}
          - {name: inputs, data_type: text}
          - {name: column_count, data_type: integer}
          - {name: pii_candidates, data_type: text}

      - name: table_lineage
        identifier: documents
        description: What each table and its columns pass on to their readers, as JSON.
        columns:
          - {name: row_id, data_type: text}
          - {name: table_id, data_type: text}
          - {name: passed_on, data_type: text}

      - name: forgotten_columns
        identifier: bookkeeping
        description: The columns that no definition has any more, and that still hold personal data.
        columns:
          - {name: row_id, data_type: text}
          - {name: column_id, data_type: text}

      - name: withdrawn_descriptions
        identifier: bookkeeping
        description: The descriptions that `apply --yaml` wrote, and that have gone stale since.
        columns:
          - {name: row_id, data_type: text}
          - {name: subject_id, data_type: text}
          - {name: text, data_type: text}

      - name: graph_tables
        description: Each table, test, metric and exposure in the graph.
        columns:
          - {name: row_id, data_type: text}
          - {name: table_id, data_type: text}
          - {name: kind, data_type: text}
          - {name: name, data_type: text}
          - {name: node_id, data_type: text}
          - {name: materialization, data_type: text}
          - {name: description, data_type: text}
          - {name: owner, data_type: text}
          - {name: source_system, data_type: text}
          - {name: connection_name, data_type: text}
          - {name: is_foreign, data_type: boolean}
          - {name: is_from_comment, data_type: boolean}
          - {name: column_policy, data_type: text}
          - {name: revision, data_type: text}
          - {name: declared_pii, data_type: text}
          - {name: rows_revision, data_type: text}
          - {name: former_hash, data_type: text}
          - {name: build_hashes, data_type: text}
          - {name: first_id, data_type: text}

      - name: graph_columns
        description: Each column in the graph.
        columns:
          - {name: row_id, data_type: text}
          - {name: column_id, data_type: text}
          - {name: table_id, data_type: text}
          - {name: name, data_type: text}
          - {name: ordinal, data_type: integer}
          - {name: status, data_type: text}
          - {name: data_type, data_type: text}
          - {name: description, data_type: text}
          - {name: declared_pii, data_type: text}
          - {name: glossary_term, data_type: text}
          - {name: pii_handling, data_type: text}
          - {name: is_from_comment, data_type: boolean}
          - {name: revision, data_type: text}
          - {name: former_hash, data_type: text}
          - {name: first_id, data_type: text}
          - {name: is_recast, data_type: boolean}

      - name: graph_edges
        description: Each hop from a column, live or removed. A live hop's `last_seen` is in `last_sync`.
        columns:
          - {name: row_id, data_type: text}
          - {name: edge_id, data_type: text}
          - {name: from_id, data_type: text}
          - {name: to_id, data_type: text}
          - {name: role, data_type: text}
          - {name: masking, data_type: boolean}
          - {name: counted, data_type: boolean}
          - {name: expression, data_type: text}
          - {name: evidence, data_type: text}
          - {name: confidence, data_type: double precision}
          - {name: via_star, data_type: boolean}
          - {name: discloses, data_type: text}
          - {name: first_seen, data_type: timestamp}
          - {name: last_seen, data_type: date}
          - {name: removed_at, data_type: timestamp}

      - name: graph_dependencies
        identifier: bookkeeping
        description: What reads which table, and which test or metric reads which column.
        columns:
          - {name: row_id, data_type: text}
          - {name: from_id, data_type: text}
          - {name: to_id, data_type: text}

      - name: graph_gaps
        identifier: bookkeeping
        description: What could not be traced, and why.
        columns:
          - {name: row_id, data_type: text}
          - {name: subject_id, data_type: text}
          - {name: reason, data_type: text}

      - name: graph_reach
        description: Each origin column, and each column that it reaches.
        columns:
          - {name: row_id, data_type: text}
          - {name: origin_id, data_type: text}
          - {name: column_id, data_type: text}
          - {name: hops, data_type: integer}
          - {name: path, data_type: text}
          - {name: carries_value, data_type: boolean}

      - name: landings
        description: Each source column and its landed column, merged from all the evidence.
        columns:
          - {name: row_id, data_type: text}
          - {name: connection_id, data_type: text}
          - {name: connection_name, data_type: text}
          - {name: source_system, data_type: text}
          - {name: destination_id, data_type: text}
          - {name: destination_database, data_type: text}
          - {name: destination_schema, data_type: text}
          - {name: destination_table, data_type: text}
          - {name: link_status, data_type: text}
          - {name: evidence, data_type: text}
          - {name: confidence, data_type: double precision}
          - {name: destination_column, data_type: text}
          - {name: destination_type, data_type: text}
          - {name: source_schema, data_type: text}
          - {name: source_table, data_type: text}
          - {name: source_column, data_type: text}
          - {name: source_type, data_type: text}
          - {name: is_primary_key, data_type: boolean}
          - {name: from_id, data_type: text}
          - {name: to_id, data_type: text}
          - {name: state, data_type: text}
          - {name: connection_state, data_type: text}
          - {name: pii_handling, data_type: text}
          - {name: sync_mode, data_type: text}
          - {name: warehouse_type, data_type: text}
          - {name: holds_old_values, data_type: boolean}
          - {name: hashed_since, data_type: timestamp}
          - {name: is_superseded, data_type: boolean}
          - {name: from_table_id, data_type: text}
          - {name: to_table_id, data_type: text}

      - name: merged_inputs
        identifier: bookkeeping
        description: A hash of all that each connection's landings were merged from. The id `*` stands for all connections.
        columns:
          - {name: row_id, data_type: text}
          - {name: connection_id, data_type: text}
          - {name: inputs_hash, data_type: text}
          - {name: kept_columns, data_type: integer}
          - {name: kept_connections, data_type: integer}
          - {name: platform_hash, data_type: text}
          - {name: read_from, data_type: text}
          - {name: read_at, data_type: timestamp}

      - name: drift
        identifier: received
        description: Each schema change that a sync found. Append-only.
        columns:
          - {name: change_id, data_type: text}
          - {name: connection_id, data_type: text}
          - {name: connection_name, data_type: text}
          - {name: detected_at, data_type: timestamp}
          - {name: change_type, data_type: text}
          - {name: subject_id, data_type: text}
          - {name: source_schema, data_type: text}
          - {name: source_table, data_type: text}
          - {name: source_column, data_type: text}
          - {name: destination_schema, data_type: text}
          - {name: destination_table, data_type: text}
          - {name: destination_column, data_type: text}
          - {name: data_type, data_type: text}
          - {name: detail, data_type: text}
          - {name: evidence, data_type: text}

      - name: api_destinations
        identifier: received
        description: Each destination's database, as Fivetran's REST API last named it.
        columns:
          - {name: row_id, data_type: text}
          - {name: destination_id, data_type: text}
          - {name: database_name, data_type: text}
          - {name: placed_by, data_type: text}

      - name: api_connections
        identifier: received
        description: Each connection that the REST API has listed.
        columns:
          - {name: row_id, data_type: text}
          - {name: connection_id, data_type: text}
          - {name: connection_name, data_type: text}
          - {name: source_system, data_type: text}
          - {name: destination_id, data_type: text}
          - {name: connection_state, data_type: text}

      - name: api_tables
        identifier: received
        description: Each table in the last schema config that could be read for its connection.
        columns:
          - {name: row_id, data_type: text}
          - {name: connection_id, data_type: text}
          - {name: source_schema, data_type: text}
          - {name: source_table, data_type: text}
          - {name: destination_schema, data_type: text}
          - {name: destination_table, data_type: text}
          - {name: state, data_type: text}
          - {name: sync_mode, data_type: text}
          - {name: lists_all_columns, data_type: boolean}

      - name: api_columns
        identifier: received
        description: Each column that the REST API has listed for those tables.
        columns:
          - {name: row_id, data_type: text}
          - {name: connection_id, data_type: text}
          - {name: source_schema, data_type: text}
          - {name: source_table, data_type: text}
          - {name: source_column, data_type: text}
          - {name: destination_column, data_type: text}
          - {name: state, data_type: text}
          - {name: is_hashed, data_type: boolean}
          - {name: is_primary_key, data_type: boolean}

      - name: table_facts
        identifier: documents
        description: What each table's SQL and tests tell of it, and of the columns before it, as JSON.
        columns:
          - {name: row_id, data_type: text}
          - {name: table_id, data_type: text}
          - {name: about_id, data_type: text}
          - {name: facts, data_type: text}
          - {name: is_own, data_type: boolean}

      - name: traced_sql
        identifier: documents
        description: The last SQL of each model that could be traced.
        columns:
          - {name: row_id, data_type: text}
          - {name: table_id, data_type: text}
          - {name: sql_text, data_type: text}

      - name: long_texts
        identifier: documents
        description: The pieces of each text that is too long for one value in this warehouse.
        columns:
          - {name: text_hash, data_type: text}
          - {name: piece_number, data_type: integer}
          - {name: piece, data_type: text}

      - name: incremental_sql
        identifier: documents
        description: The SQL of each incremental model for its first build, and for later ones.
        columns:
          - {name: row_id, data_type: text}
          - {name: table_id, data_type: text}
          - {name: definition, data_type: text}
          - {name: first_sql, data_type: text}
          - {name: later_sql, data_type: text}

      - name: model_definitions
        identifier: documents
        description: The SQL of those views below that a root project has turned into tables.
        columns:
          - {name: row_id, data_type: text}
          - {name: name, data_type: text}
          - {name: sql_text, data_type: text}

      - name: pii_columns
        identifier: bookkeeping
        description: Each column that holds personal data.
        columns:
          - {name: row_id, data_type: text}
          - {name: column_id, data_type: text}
          - {name: pii_class, data_type: text}
          - {name: pii_handling, data_type: text}
          - {name: origin_id, data_type: text}

      - name: old_rows
        identifier: bookkeeping
        description: Each of those that old rows make more exposed than its definition would.
        columns:
          - {name: row_id, data_type: text}
          - {name: column_id, data_type: text}

      - name: leftovers
        identifier: bookkeeping
        description: Each column whose old rows hold values that its definition no longer gives it.
        columns:
          - {name: row_id, data_type: text}
          - {name: column_id, data_type: text}
          - {name: from_id, data_type: text}
          - {name: pii_handling, data_type: text}
          - {name: pii_class, data_type: text}
          - {name: origin_id, data_type: text}
          - {name: is_from_own_sql, data_type: boolean}
          - {name: since, data_type: timestamp}

      - name: watched
        identifier: bookkeeping
        description: Each relation of dbt's whose rows have been followed since an earlier sync.
        columns:
          - {name: row_id, data_type: text}
          - {name: table_id, data_type: text}
          - {name: odd_build_at, data_type: timestamp}

      - name: subjects
        identifier: text_states
        description: Each text that is wanted, with a hash of the lineage that it has to describe.
        columns:
          - {name: row_id, data_type: text}
          - {name: subject_id, data_type: text}
          - {name: kind, data_type: text}
          - {name: lineage_hash, data_type: text}

      - name: inherited_texts
        identifier: text_states
        description: Each column that takes its description, its glossary term or its PII narrative from another, or has a built-in description.
        columns:
          - {name: row_id, data_type: text}
          - {name: subject_id, data_type: text}
          - {name: kind, data_type: text}
          - {name: source_id, data_type: text}

      - name: priorities
        identifier: text_states
        description: How far each table or column that needs a text reaches.
        columns:
          - {name: row_id, data_type: text}
          - {name: subject_id, data_type: text}
          - {name: exposures, data_type: integer}
          - {name: has_pii, data_type: boolean}
          - {name: columns_downstream, data_type: integer}

      - name: unused_columns
        identifier: text_states
        description: Each column that is not known to be used.
        columns:
          - {name: row_id, data_type: text}
          - {name: column_id, data_type: text}
          - {name: table_id, data_type: text}
          - {name: is_certain, data_type: boolean}

      - name: exposed_tables
        identifier: text_states
        description: Each table and an exposure that is built from it, however far downstream.
        columns:
          - {name: row_id, data_type: text}
          - {name: table_id, data_type: text}
          - {name: exposure_id, data_type: text}
          - {name: hops, data_type: integer}
          - {name: path, data_type: text}

      - name: samples
        identifier: text_states
        description: What a sample of each column's values looked like. It holds no value.
        columns:
          - {name: row_id, data_type: text}
          - {name: column_id, data_type: text}
          - {name: pii_class, data_type: text}
          - {name: shapes, data_type: text}

      - name: drafts
        description: Every text that was ever drafted. Append-only.
        columns:
          - {name: description_id, data_type: text}
          - {name: subject_id, data_type: text}
          - {name: kind, data_type: text}
          - {name: version, data_type: integer}
          - {name: text, data_type: text}
          - {name: author, data_type: text}
          - {name: lineage_hash, data_type: text}
          - {name: created_at, data_type: timestamp}
          - {name: flag, data_type: text}
          - {name: was_inherited, data_type: boolean}
          - {name: twin_key, data_type: text, description: "A hash of its kind, its text and its subject's own name."}

      - name: moved_drafts
        identifier: text_states
        description: The subject that a draft has now, if it is not the first. It is null once discarded.
        columns:
          - {name: row_id, data_type: text}
          - {name: description_id, data_type: text}
          - {name: subject_id, data_type: text}
          - {name: version, data_type: integer}
          - {name: is_anchored, data_type: boolean}

      - name: former_ids
        identifier: text_states
        description: Each id that a table or column has left, with its new id or hashes of its definition.
        columns:
          - {name: row_id, data_type: text}
          - {name: subject_id, data_type: text}
          - {name: table_id, data_type: text}
          - {name: name, data_type: text}
          - {name: first_id, data_type: text}
          - {name: moved_to, data_type: text}
          - {name: node_id, data_type: text}
          - {name: revision, data_type: text}
          - {name: former_hash, data_type: text}
          - {name: rows_hash, data_type: text}
          - {name: exact_hash, data_type: text}
          - {name: loose_hash, data_type: text}
          - {name: left_at, data_type: timestamp}

      - name: left_to_production
        identifier: text_states
        description: On another target, the tables and columns that are as in production, whose LLM drafts for them.
        columns:
          - {name: row_id, data_type: text}
          - {name: subject_id, data_type: text}

      - name: likely_heirs
        identifier: text_states
        description: What may have taken the place of each table or column with an orphaned decision.
        columns:
          - {name: row_id, data_type: text}
          - {name: subject_id, data_type: text}
          - {name: heir_ids, data_type: text}

      - name: suggestions
        identifier: text_states
        description: A fresh draft for each stale text.
        columns:
          - {name: row_id, data_type: text}
          - {name: subject_id, data_type: text}
          - {name: kind, data_type: text}
          - {name: lineage_hash, data_type: text}
          - {name: text, data_type: text}
          - {name: author, data_type: text}
          - {name: flag, data_type: text}

      - name: decisions
        description: Where stewards insert decisions in SQL. The `lineage` command fills in `outcome`.
        columns:
          - {name: description_id, data_type: text}
          - {name: decision, data_type: text}
          - {name: reviewer, data_type: text}
          - {name: seen_text, data_type: text}
          - {name: edited_text, data_type: text}
          - {name: note, data_type: text}
          - {name: outcome, data_type: text}
          - {name: taken_at, data_type: timestamp}

      - name: reviews
        description: Every decision of a steward. An `undo` takes back the last that stood on its draft. Append-only.
        columns:
          - {name: description_id, data_type: text}
          - {name: decision, data_type: text}
          - {name: edited_text, data_type: text}
          - {name: note, data_type: text}
          - {name: reviewer, data_type: text}
          - {name: lineage_hash, data_type: text}
          - {name: decided_at, data_type: timestamp}

      - name: llm_replies
        identifier: replies
        description: What the language model answered, by a hash of what it was asked. Append-only.
        columns:
          - {name: input_hash, data_type: text}
          - {name: text, data_type: text}
          - {name: problem, data_type: text}
          - {name: flag, data_type: text}
          - {name: created_at, data_type: timestamp}

      - name: audit_log
        description: Each prompt, decision and write-back, chained by hashes. Append-only.
        columns:
          - {name: entry_number, data_type: integer}
          - {name: logged_at, data_type: timestamp}
          - {name: event, data_type: text}
          - {name: actor, data_type: text}
          - {name: subject_ids, data_type: text}
          - {name: detail, data_type: text}
          - {name: model, data_type: text}
          - {name: prompt_version, data_type: text}
          - {name: prompt, data_type: text}
          - {name: reply, data_type: text}
          - {name: input_tokens, data_type: integer}
          - {name: output_tokens, data_type: integer}
          - {name: previous_hash, data_type: text}
          - {name: entry_hash, data_type: text}

      - name: written_comments
        description: The comments that `lineage apply` has written, which alone it may replace.
        columns:
          - {name: row_id, data_type: text}
          - {name: subject_id, data_type: text}
          - {name: text, data_type: text}

      - name: wanted_comments
        description: The approved comments at the last `lineage apply`, which the post-hook puts back.
        columns:
          - {name: row_id, data_type: text}
          - {name: subject_id, data_type: text}
          - {name: text, data_type: text}

      - name: written_tags
        description: The values that `lineage apply` has set on the warehouse's objects, which alone it may replace.
        columns:
          - {name: row_id, data_type: text}
          - {name: subject_id, data_type: text}
          - {name: tag_name, data_type: text}
          - {name: tag_value, data_type: text}

      - name: tags
        description: The tags that each table and column should have, as of the last `lineage apply`.
        columns:
          - {name: row_id, data_type: text}
          - {name: subject_id, data_type: text}
          - {name: tag_name, data_type: text}
          - {name: tag_value, data_type: text}

      - name: change_impacts
        identifier: received
        description: What each schema change of the last 30 days affected, when a sync first saw it.
        columns:
          - {name: row_id, data_type: text}
          - {name: change_key, data_type: text}
          - {name: affected_id, data_type: text}
          - {name: kind, data_type: text}
          - {name: effect, data_type: text}
          - {name: hops, data_type: integer}
          - {name: reason, data_type: text}
          - {name: owner, data_type: text}

      - name: remarks
        identifier: text_states
        description: The edges and notes that people have added in the portal. None is ever deleted.
        columns:
          - {name: row_id, data_type: text}
          - {name: action, data_type: text}
          - {name: to_id, data_type: text}
          - {name: from_id, data_type: text}
          - {name: role, data_type: text}
          - {name: reason, data_type: text}
          - {name: author, data_type: text}
          - {name: created_at, data_type: timestamp}
          - {name: withdrawn_at, data_type: timestamp}

      - name: edits
        identifier: text_states
        description: When a sync found a column's computation, or a table's rows, edited. Append-only.
        columns:
          - {name: seen_at, data_type: timestamp}
          - {name: subject_id, data_type: text}
          - {name: replaced, data_type: text, description: The revision that it had before. Empty if it had none.}

      - name: scrubbed
        identifier: bookkeeping
        description: The version of the rules by which the store was last searched for secrets.
        columns:
          - {name: row_id, data_type: text}
          - {name: rules_version, data_type: integer}

      - name: coverage_history
        identifier: bookkeeping
        description: The coverage of each schema and owner, on each day on which any of it changed.
        columns:
          - {name: row_id, data_type: text}
          - {name: measured_on, data_type: date}
          - {name: schema_id, data_type: text}
          - {name: owner, data_type: text}
          - {name: column_count, data_type: integer}
          - {name: traced_count, data_type: integer}
          - {name: described_count, data_type: integer}

      - name: readings
        identifier: received
        description: What each ingested origin said when it was last read. Only the command reads it.
        columns:
          - {name: row_id, data_type: text}
          - {name: origin, data_type: text}
          - {name: part, data_type: text}
          - {name: fields, data_type: text}

      - name: column_usage
        identifier: received
        description: How often the ingested query logs read each column.
        columns:
          - {name: row_id, data_type: text}
          - {name: column_id, data_type: text}
          - {name: read_count, data_type: bigint}
          - {name: last_read_at, data_type: timestamp}

      - name: job_runs
        identifier: received
        description: The latest run of each ingested job.
        columns:
          - {name: row_id, data_type: text}
          - {name: job_id, data_type: text}
          - {name: status, data_type: text}
          - {name: ended_at, data_type: timestamp}

      - name: findings
        identifier: bookkeeping
        description: Each breach of a policy, as of the last sync.
        columns:
          - {name: row_id, data_type: text}
          - {name: finding_id, data_type: text}
          - {name: rule, data_type: text}
          - {name: subject_id, data_type: text}
          - {name: exposure_id, data_type: text}
          - {name: status, data_type: text}
          - {name: message, data_type: text}
          - {name: path, data_type: text}
          - {name: fix, data_type: text}
          - {name: masking_sql, data_type: text}
          - {name: owner, data_type: text}
          - {name: waiver_reason, data_type: text}
          - {name: waiver_expires, data_type: date}
          - {name: project, data_type: text}

      - name: sent_messages
        identifier: sent
        description: Each message to an owner, for as long as something in it stands.
        columns:
          - {name: row_id, data_type: text}
          - {name: messenger, data_type: text}
          - {name: topic, data_type: text}
          - {name: address, data_type: text}
          - {name: owner, data_type: text}
          - {name: approves, data_type: boolean}
          - {name: state, data_type: text}
          - {name: created_at, data_type: timestamp}
          - {name: ticket_id, data_type: text}
          - {name: ticket_name, data_type: text}

      - name: sent_notices
        identifier: sent
        description: The findings, changes, gaps and drafts in each of those messages.
        columns:
          - {name: row_id, data_type: text}
          - {name: message_key, data_type: text}
          - {name: notice_id, data_type: text}
          - {name: description_id, data_type: text}

      - name: published
        identifier: sent
        description: What each catalog was last sent. Without it, our own texts there pass for a person's.
        columns:
          - {name: row_id, data_type: text}
          - {name: target, data_type: text}
          - {name: destination, data_type: text}
          - {name: sent_at, data_type: timestamp, description: Null while a change to it is unconfirmed.}
          - {name: item_key, data_type: text}
          - {name: stage, data_type: integer}
          - {name: content, data_type: text}

      - name: unconfirmed
        identifier: sent
        description: What a catalog may have been sent by a run that was cut off. It is ours too.
        columns:
          - {name: row_id, data_type: text}
          - {name: target, data_type: text}
          - {name: destination, data_type: text}
          - {name: item_key, data_type: text}
          - {name: stage, data_type: integer}
          - {name: content, data_type: text}

      # The rest are caches, and may be emptied.
      - name: embeddings
        identifier: replies
        description: The vector of each text that was embedded, as base64 of one byte a dimension.
        columns:
          - {name: row_id, data_type: text}
          - {name: model, data_type: text}
          - {name: vector_bytes, data_type: text}

      - name: index_answers
        identifier: replies
        description: The terms or passages that Pinecone or Weaviate found nearest to each column.
        columns:
          - {name: row_id, data_type: text}
          - {name: kind, data_type: text}
          - {name: contents_hash, data_type: text}
          - {name: positions, data_type: text}

      - name: pulled_terms
        identifier: received
        description: The glossary terms of the last good pull from Collibra or Alation.
        columns:
          - {name: row_id, data_type: text}
          - {name: catalog_name, data_type: text}
          - {name: term, data_type: text}
          - {name: definition, data_type: text}

models:
  - name: int_fivetran_lineage__store
    description: The store's format version. Building this model creates the store.
    config:
      meta:
        store_tables: *tables
    columns:
      - name: format_version
        description: The version of the layout of the store's tables.
        data_tests: [not_null]
      - name: package_version
        description: The release of this package that was last built, which the command must match.
      - name: materialized_models
        description: How many views over the store the project built as tables, which the command must refill.
