{%- set text = fivetran_lineage.type_name('text') %}

{#- Each list in the event's properties: its verb and level, and the setting it turns on or off. -#}
{%- set lists = [
    ('hashed', 'column', 'hashed', true),
    ('unhashed', 'column', 'hashed', false),
    ('disabled', 'column', 'disabled', true),
    ('enabled', 'column', 'disabled', false),
    ('disabled', 'table', 'disabled', true),
    ('enabled', 'table', 'disabled', false),
    ('disabled', 'schema', 'disabled', true),
    ('enabled', 'schema', 'disabled', false)
] -%}

with events as (
    select connection_id, logged_at, properties
    from {{ ref('int_fivetran_lineage__log').render() }}
    where event_name in ('change_schema_config', 'change_schema_config_via_api')
),

lists as (
    {%- for verb, level, setting, is_on in lists %}
    {%- set key = verb ~ '_' ~ level ~ 's' %}
    select
        connection_id,
        logged_at,
        cast('{{ level }}' as {{ text }}) as object_kind,
        cast('{{ setting }}' as {{ text }}) as setting,
        {{ is_on }} as is_on,
        {{ fivetran_lineage.json_field('properties', [key | upper, key, verb ~ level | capitalize ~ 's']) }} as items
    from events
    {{ 'union all' if not loop.last }}
    {%- endfor %}
),

listed as (
    {{ fivetran_lineage.json_elements('(select * from lists where items is not null)', 'items') }}
),

entries as (
    select
        connection_id,
        logged_at,
        object_kind,
        setting,
        is_on,
        coalesce(
            {{ fivetran_lineage.json_text('element', ['schema']) }},
            case when object_kind = 'schema' then {{ fivetran_lineage.json_scalar('element') }} end
        ) as source_schema,
        {{ fivetran_lineage.json_text('element', ['table']) }} as source_table,
        {{ fivetran_lineage.json_text('element', ['column']) }} as source_column,
        {{ fivetran_lineage.json_field('element', ['columns', 'tables']) }} as members
    from listed
),

switches as (
    select distinct
        connection_id,
        logged_at,
        object_kind,
        setting,
        is_on,
        source_schema,
        case object_kind
            when 'column' then source_table
            when 'table' then coalesce({{ fivetran_lineage.json_scalar('element') }}, source_table)
        end as source_table,
        case object_kind
            when 'column' then coalesce({{ fivetran_lineage.json_scalar('element') }}, source_column)
        end as source_column
    from ({{ fivetran_lineage.json_elements('entries', 'members') }}) as each_member
),

known as (
    select connection_id, source_schema, source_table, source_column
    from {{ ref('stg_fivetran_lineage__source_columns').render() }}
    {{ fivetran_lineage.union_distinct() }}
    select connection_id, source_schema, source_table, null
    from {{ ref('stg_fivetran_lineage__source_tables').render() }}
    {{ fivetran_lineage.union_distinct() }}
    select connection_id, source_schema, null, null
    from {{ ref('stg_fivetran_lineage__source_tables').render() }}
),

-- An event may spell a name in another case, or leave out the schema. It takes the metadata's
-- spelling only if one object fits, so `Email` is never called hashed because `email` is.
matched as (
    select
        switches.*,
        known.source_schema as known_schema,
        known.source_table as known_table,
        known.source_column as known_column,
        count(known.connection_id) over (
            partition by
                switches.connection_id, switches.logged_at, switches.setting, switches.is_on,
                switches.source_schema, switches.source_table, switches.source_column
        ) = 1 as has_one_match
    from switches
    left join known
        on switches.connection_id = known.connection_id
        and lower(coalesce(switches.source_table, '')) = lower(coalesce(known.source_table, ''))
        and lower(coalesce(switches.source_column, '')) = lower(coalesce(known.source_column, ''))
        and coalesce(lower(switches.source_schema) = lower(known.source_schema), switches.source_table is not null)
    where case switches.object_kind
        when 'schema' then switches.source_schema
        when 'table' then switches.source_table
        else switches.source_table || switches.source_column
    end is not null
)

select distinct
    connection_id,
    logged_at,
    object_kind,
    setting,
    is_on,
    case when has_one_match then known_schema else source_schema end as source_schema,
    case when has_one_match then known_table else source_table end as source_table,
    case when has_one_match then known_column else source_column end as source_column
from matched
