{# BigQuery's variants. JSON is kept as a string, for which its functions give null where it is not valid. #}

{% macro bigquery__type_name(type) %}
    {% set names = {'text': 'string', 'timestamp': 'datetime', 'double precision': 'float64'} %}
    {# A cast takes no precision. #}
    {{ return('numeric' if type.startswith('numeric') else names.get(type, type)) }}
{% endmacro %}

{% macro bigquery__try_bigint(text) -%}
    safe_cast(regexp_extract({{ text }}, r'^(-?[0-9]+)(?:[.]0*)?$') as int64)
{%- endmacro %}

{% macro bigquery__to_utc(timestamp) -%}
    datetime({{ timestamp }}, 'UTC')
{%- endmacro %}

{% macro bigquery__hours_later(timestamp, hours) -%}
    datetime_add({{ timestamp }}, interval {{ hours }} hour)
{%- endmacro %}

{% macro bigquery__variant_to_text(variant) -%}
    nullif(to_json_string({{ variant }}), 'null')
{%- endmacro %}

{% macro bigquery__md5(text) -%}
    to_hex(md5({{ text }}))
{%- endmacro %}

{% macro bigquery__select_values(columns, rows) -%}
    select * from unnest(array<struct<{{ columns | join(' string, ') }} string>>[
        {% for row in rows %}{{ 'struct' if columns | length == 1 }}{{ row }}{{ ',\n' if not loop.last }}{% endfor %}
    ])
{%- endmacro %}

{# One statement, since a table takes five changes in ten seconds. #}
{% macro bigquery__add_columns(relation, columns) %}
    {{ return(['alter table ' ~ relation ~ ' add column if not exists ' ~ columns | join(', add column if not exists ')]) }}
{% endmacro %}


{# On a string, the other functions read as far as they can, so a text that was cut short would pass. #}
{% macro bigquery__try_json(text) -%}
    if(safe.parse_json({{ text }}, wide_number_mode => 'round') is null, null, {{ text }})
{%- endmacro %}

{% macro bigquery__json_field(json, key) -%}
    json_query({{ json }}, '$."{{ key }}"')
{%- endmacro %}

{% macro bigquery__json_scalar(json) -%}
    nullif(json_value({{ json }}, '$'), '')
{%- endmacro %}

{% macro bigquery__json_elements(relation, column) -%}
    select holders.*, element
    from {{ relation }} as holders
    left join unnest(json_query_array(holders.{{ column }}, '$')) as element
{%- endmacro %}


{# Each dataset has views of its own, which need no grant on the project. Asking for its name is free. #}
{% macro bigquery__columns_in_schemas(database, schemas) %}
    {% set selects = [] %}
    {% for schema in schemas %}
        {% for dataset in [schema, schema | lower] | unique(case_sensitive=true) if adapter.check_schema_exists(database, dataset) %}
            {% do selects.append(
                'select table_catalog, table_schema, table_name, column_name, data_type from '
                ~ fivetran_lineage.quoted_path([database, dataset]) ~ '.INFORMATION_SCHEMA.COLUMNS'
            ) %}
        {% endfor %}
    {% endfor %}
    {{ return(selects | unique(case_sensitive=true) | join('\nunion all\n') or none) }}
{% endmacro %}


{# From the API, which is free. Nested fields are named by their paths. #}
{% macro bigquery__describe_relation(relation) %}
    {% set table = adapter.get_bq_table(relation) %}
    {% if not table %}
        {{ return(none) }}
    {% endif %}
    {% set built = {
        'parts': fivetran_lineage.relation_parts(relation),
        'kind': table.table_type | lower | replace('_', ' '),
        'comments': {none: table.description},
        'labels': table.labels,
        'policy_tags': {},
        'structs': []
    } %}
    {% do fivetran_lineage.note_bigquery_fields(built, table.schema, '') %}
    {{ return(built) }}
{% endmacro %}

{% macro note_bigquery_fields(built, fields, prefix) %}
    {% for field in fields %}
        {% set path = prefix ~ field.name %}
        {% do built.comments.update({path: field.description}) %}
        {% do built.policy_tags.update({path: field.policy_tags.names | list if field.policy_tags else []}) %}
        {% do built.structs.extend([path] if field.fields else []) %}
        {% do fivetran_lineage.note_bigquery_fields(built, field.fields, path ~ '.') %}
    {% endfor %}
{% endmacro %}


{#
    Two changes at most, since the build and `persist_docs` may make the other three that a table takes in
    ten seconds. The columns go first: until then, nothing restricts who reads them.
#}
{% macro bigquery__restore_on(built, wanted) %}
    {% set ids = fivetran_lineage.subject_ids(built) %}
    {% set comments, texts = fivetran_lineage.comments_to_restore(model, built, wanted.comments) %}
    {% set tags = {} %}
    {% for path, id in ids.items() if path is not none and path not in built.structs and built.kind == 'table' %}
        {% set ours, present = wanted.tags.get(id, {}).get('policy_tag'), built.policy_tags[path] %}
        {% set docs = model.columns.get(path, {}) if config.persist_column_docs() else {} %}
        {% if ours and not present and not docs.get('policy_tags') %}
            {% do tags.update({path: [ours]}) %}
        {% endif %}
        {# `persist_docs` would clear it, whether it is ours or one that a person has put in its place. #}
        {% if ours and docs and not docs.get('policy_tags') and dbt_version.startswith('1.') %}
            {% do docs.update({'policy_tags': present or [ours]}) %}
        {% endif %}
    {% endfor %}
    {% do fivetran_lineage.write_bigquery_metadata(built, comments, tags, wanted.tags.get(ids[none], {})) %}
    {% do fivetran_lineage.outlast_persist_docs(texts, wanted.comments) %}
{% endmacro %}

{% macro bigquery__write_comments(built, comments) %}
    {% do fivetran_lineage.write_bigquery_metadata(built, comments, {}, {}) %}
{% endmacro %}

{% macro write_bigquery_metadata(built, comments, policy_tags, labels) %}
    {% set literal = fivetran_lineage.text_literal %}
    {# The adapter sets both of these on each column that it is given. #}
    {% set columns = {} %}
    {% for path in built.policy_tags if path in comments or path in policy_tags %}
        {% do columns.update({path: {
            'description': comments.get(path, built.comments[path]),
            'policy_tags': policy_tags.get(path, built.policy_tags[path])
        }}) %}
    {% endfor %}
    {% do adapter.update_columns(api.Relation.create(*built.parts), columns) %}

    {% set options = ['description = ' ~ literal(comments[none])] if none in comments else [] %}
    {% set lacking = labels | reject('in', built.labels) | list %}
    {# The statement replaces all labels, of which there may be 64. #}
    {% if lacking and lacking | length + built.labels | length <= 64 %}
        {% set pairs = [] %}
        {% for key in (built.labels | list + lacking) | sort %}
            {% do pairs.append('(' ~ literal(key) ~ ', ' ~ literal(built.labels.get(key, labels.get(key))) ~ ')') %}
        {% endfor %}
        {% do options.append('labels = [' ~ pairs | join(', ') ~ ']') %}
    {% endif %}
    {% if options %}
        {% set name = fivetran_lineage.quoted_path(built.parts) %}
        {% do run_query('alter ' ~ built.kind ~ ' ' ~ name ~ ' set options (' ~ options | join(', ') ~ ')') %}
    {% endif %}
{% endmacro %}
