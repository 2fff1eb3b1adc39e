version: 2

models:
  - name: lineage__column_edges
    description: >
      One row per current edge, which leads from a column to another column, or to a table whose
      rows it decides.
    columns:
      - name: from_id
        description: The column that is read. A table, where a model's SQL could not be traced.
        data_tests: [not_null]
      - name: to_id
        description: The column that it feeds, or the table whose rows it decides.
      - name: role
        description: >
          To a column: identity, transformation or aggregation if the value flows, else
          conditional or window. To a table: join, filter, group_by, sort or unused.
      - name: masking
        description: True if the value only arrives hashed or counted.
      - name: expression
        description: The SQL that made the edge. Null for a column that is passed on unchanged.
      - name: evidence
        description: >
          `sql` (parsed from a model or a script), `platform` (Fivetran's lineage tables), `api`,
          `query_log`, `bi`, `etl`, `schema` (a nested field), `manual` (added by a person) or
          `inferred` (guessed from names).
      - name: confidence
        description: From 0 to 1. An edge that was parsed or recorded has 1.
      - name: first_seen
        description: When a sync first found the edge, in UTC.
      - name: last_seen
        description: The day of the last sync that found it.

  - name: lineage__end_to_end
    description: >
      One row for each pair of an origin, which is a column at which a path starts, and a column or
      an exposure that it reaches.
    columns:
      - name: source_system
        description: >
          Fivetran's id of the service, such as salesforce. Otherwise dbt_seed or unknown.
      - name: connection_name
        description: The Fivetran connection, if there is one.
      - name: source_table
        description: The origin's table, spelled as in its own system.
      - name: source_column
        description: The origin, spelled as in its own system.
      - name: origin_id
        description: The origin's id.
      - name: column_id
        description: The column that it reaches, or the exposure.
        data_tests: [not_null]
      - name: hops
        description: The number of hops in `path`.
      - name: path
        description: The ids along one shortest path. A path that carries the value is preferred.
      - name: carries_value
        description: >
          Whether the origin's value flows into the column. False if the origin is used only in a
          condition or a window, or in a filter or a join that decides an exposure's rows. Null if
          the path crosses a model that is not traced.
      - name: is_exposure
        description: Whether `column_id` is an exposure, of dbt's or of a BI tool, and not a column.
      - name: is_table_level
        description: >
          True if the exposure is only known to read a whole table, so that it may not use this
          origin. That holds for dbt's exposures, which name no columns.

  - name: lineage__columns
    description: One row per known column, in a source system or in the warehouse.
    columns:
      - name: column_id
        description: The column's id.
        data_tests: [unique]
      - name: table_id
        description: Its table's id.
      - name: column_name
        description: Its name, spelled as it is stored.
      - name: table_kind
        description: >
          upstream (in a source system), landed (synced, but no dbt source), source, seed, model,
          snapshot, external (used, but not declared in dbt), leftover (dbt no longer builds it) or dataset (in a BI or ETL tool).
      - name: data_type
        description: Its type. Null until its table is built.
      - name: status
        description: traced, constant (it has no input), origin (values enter here) or gap.
      - name: description
        description: >
          The description from dbt's YAML or a comment, or else the approved draft. Either may be
          inherited from the column that this one copies.
      - name: glossary_term
        description: The `glossary_term` in its dbt `meta`, or else the approved one. A copy inherits it.
      - name: owner
        description: The `owner` in the table's dbt `meta`, or else the owner of its dbt group.
      - name: read_count
        description: How many queries of the ingested logs read it. Null if none did.
      - name: last_read_at
        description: When the last of them ran, in UTC.
      - name: is_used
        description: >
          Whether it reaches a model that is not a staging or an intermediate one, a snapshot, an
          exposure, a metric, a test, a filter, a join, a logged query or another system. Null if a
          gap may hide such a use, and for a nested field of a column that is used.

  - name: lineage__descriptions
    description: One row per current text for a table or a column.
    columns:
      - &description_id
        name: description_id
        description: The id that `lineage review` takes. A new draft has a new id.
        data_tests: [unique]
      - &subject_id
        name: subject_id
        description: The id of the table or column.
      - &kind
        name: kind
        description: >
          What the text is. table and column are descriptions. logic says how a model that already
          has a description is built. story tells which source systems and models a mart's data
          comes through. pii_class is a class of personal data, and pii_narrative says where that
          data enters and flows. glossary_term links a column to a term, and edge suggests an input
          for a column that has a gap.
      - &text
        name: text
        description: The draft, or the steward's edit of it.
      - name: status
        description: >
          pending, approved, rejected, stale (approved, but its lineage has changed since) or
          documented (a person's text in dbt's YAML or in a comment, which needs no review).
      - &author
        name: author
        description: >
          `rules`, `llm:` and the model's name, `steward`, `existing docs`, `inherited` for a
          person's text from a column upstream, or `built in` for a system column of Fivetran or dbt.
      - &suggestion
        name: suggestion
        description: For a stale text, a fresh draft from its new lineage, if that differs.
      - &flag
        name: flag
        description: >
          Why a draft needs a closer look, such as a name that the language model made up.
      - &created_at
        name: created_at
        description: When it was drafted, in UTC.
      - name: reviewer
        description: Who made the last decision.
      - name: decided_at
        description: When, in UTC.
      - name: note
        description: The reason that they gave.
      - name: inherited_from
        description: >
          The column from which this one inherits its text and status, if it has no text of its own.

  - name: lineage__review_queue
    description: >
      One row per draft that awaits a decision, and per decision whose table or column is gone (an
      orphan).
    columns:
      - *description_id
      - *subject_id
      - *kind
      - *text
      - name: status
        description: >
          pending, stale if it was approved and its lineage has changed since, or orphaned if it was
          decided and its table or column is gone.
      - *author
      - *suggestion
      - *flag
      - *created_at
      - name: priority
        description: >
          Its place in the queue, from 1. Orphans come first, then doubts about personal data. The
          rest are ordered by how many exposures they reach, and then by how many columns of marts
          they would describe.
      - name: exposures
        description: How many exposures read it, or a column that it feeds.
      - name: has_pii
        description: Whether it holds personal data.
      - name: columns_downstream
        description: How many columns it feeds, counted up to 1,000.
      - name: likely_heirs
        description: >
          For an orphan, the ids of the tables or columns that may have replaced its own, one on
          each line.
      - name: twins
        description: >
          How many other drafts a decision on this one covers, because they have the same words for
          a column of the same name.
      - name: is_orphaned
        description: Whether the status is orphaned. A filter on this is the fast way to list the orphans.

  - name: int_fivetran_lineage__drafted
    description: The latest draft of each text that is wanted, with its status.

  - name: int_fivetran_lineage__orphans
    description: One row per decision whose table or column is gone, and was not found under another id.

  - name: lineage__pii
    description: One row per column that holds personal data.
    columns:
      - name: column_id
        description: The column's id.
        data_tests: [unique]
      - name: pii_class
        description: The kind of personal data, such as email, or unknown if a gap hides it.
      - name: pii_handling
        description: >
          clear, hashed, blocked (no longer synced; old values may remain) or unknown (nothing says
          whether Fivetran hashes it). Where several origins meet, the most exposed one counts.
      - name: origin_id
        description: The column where that data entered.
      - name: narrative
        description: What it is, where it entered, how it is handled and where it flows.
      - name: narrative_status
        description: The narrative's status in `lineage__descriptions`.

  - name: lineage__gaps
    description: One row per thing that could not be traced.
    columns:
      - *subject_id
      - name: reason
        description: Why it could not be traced.
        data_tests: [not_null]

  - name: lineage__coverage
    description: One row per warehouse table, with how much of it is traced and described.
    columns:
      - name: table_id
        description: The table's id.
        data_tests: [unique]
      - name: table_kind
        description: As in `lineage__columns`.
      - name: owner
        description: As in `lineage__columns`.
      - name: column_count
        description: Its known columns.
      - name: traced_count
        description: How many of them have no gap.
      - name: described_count
        description: How many of them have a description, from a person or an approved draft.
      - name: share_traced
        description: From 0 to 1.
      - name: share_described
        description: From 0 to 1.

  - name: lineage__tags
    description: One row per tag that `lineage apply` has set.
    columns:
      - *subject_id
      - name: tag_name
        description: source_system, source_table, fivetran_connection, pii_class or pii_handling.
      - name: tag_value
        description: Its value. Several are joined by commas.
        data_tests: [not_null]

  - name: lineage__audit_log
    description: >
      One row per prompt, decision, or write of comments or tags. `lineage audit` verifies the log.
    columns:
      - name: entry_number
        description: Counts from 1, with no holes.
        data_tests: [unique]
      - name: logged_at
        description: When, in UTC.
      - name: event
        description: >
          prompt, decision, write_back, or write_back_failed if the warehouse refused the write.
          Other events say where decisions went: move follows a rename, attach and discard settle an
          orphan, anchor moves a mark of personal data from a copy to the column that it copies, and
          confine keeps the mark of a steward who is limited to some schemas from applying upstream.
      - name: actor
        description: The reviewer, or else the login name that ran the command.
      - name: subject_ids
        description: A JSON list of the tables and columns that it concerns.
      - name: detail
        description: JSON that depends on the event, such as the decision or the values written.
      - name: model
        description: The language model that was asked.
      - name: prompt_version
        description: The task, the version in its prompt's first line, and a hash of that prompt.
      - name: prompt
        description: The messages as they were sent, in JSON.
      - name: reply
        description: The reply as it came.
      - name: input_tokens
        description: As the endpoint counted them.
      - name: output_tokens
        description: As the endpoint counted them.
      - name: previous_hash
        description: The `entry_hash` of the entry before.
      - name: entry_hash
        description: SHA-256 of all the columns above.

  - name: lineage__change_impacts
    description: One row for each thing that a schema change of the last 30 days affects.
    columns:
      - name: change_id
        description: The change, in `lineage__schema_changes`.
        data_tests: [not_null]
      - name: detected_at
        description: When the change was seen, in UTC.
      - name: change_type
        description: As in `lineage__schema_changes`.
      - name: subject_id
        description: The landed table or column that changed.
      - name: affected_id
        description: What it affects.
      - name: kind
        description: "`column`, `table`, `test`, `metric` or `exposure`."
      - name: effect
        description: >
          `breaks` or `changes`, or `unknown` if a gap hides the effect or an exposure may use a
          lost column.
      - name: hops
        description: How many steps lie between the two.
      - name: reason
        description: Why, in words.
      - name: owner
        description: The owner of what is affected.

  - name: lineage__job_runs
    description: One row per ingested job, task or model whose latest run is known.
    columns:
      - name: job_id
        description: Its id in the graph.
        data_tests: [unique]
      - name: status
        description: succeeded, failed, running or skipped.
      - name: ended_at
        description: When it ended, in UTC.

  - name: lineage__findings
    description: One row per breach of a policy in lineage.yml, as of the last `lineage sync`.
    columns:
      - name: finding_id
        description: A key that stays the same for as long as the finding stands.
      - name: rule
        description: The rule that is broken, as lineage.yml names it, or `orphaned_pii_mark`.
      - name: subject_id
        description: >
          The column, table or exposure at fault. `traced` or `described` for coverage, and
          `lineage.yml` for a rule that names something which does not exist.
      - name: exposure_id
        description: The exposure that reads the subject, if the rule forbids that.
      - name: status
        description: "`open`, or `waived` while a waiver holds."
      - name: message
        description: What is wrong.
      - name: path
        description: How the data gets there, from its origin to the column.
      - name: fix
        description: What to do about it.
      - name: masking_sql
        description: On Snowflake, the SQL that masks the column, for `no_clear_pii`.
      - name: owner
        description: The owner of the subject, or else of the exposure.
      - name: waiver_reason
        description: The reason of the waiver that matches, expired or not.
      - name: waiver_expires
        description: The last day on which that waiver holds, in UTC.
