{#- Values can be secrets, and keys can be a user's own words. So only these names leave the JSON. -#}
{%- set settings = [
    'auth', 'config', 'daily_sync_time', 'data_delay_sensitivity', 'data_delay_threshold', 'networking_method',
    'paused', 'schedule_type', 'schema_change_handling', 'schemas', 'sync_frequency'
] -%}
{%- set of_a_connection = "('CONNECTION', 'CONNECTOR')" -%}

with trail as (
    {{ fivetran_lineage.platform_rows('audit_trail', {
        'id': 'text',
        'captured_at': 'timestamp',
        'user_id': 'text',
        'action': 'text',
        'interaction_method': 'text',
        'primary_resource_type': 'text',
        'primary_resource_id': 'text',
        'secondary_resource_type': 'text',
        'secondary_resource_id': 'text',
        'old_values': 'text',
        'new_values': 'text'
    }) }}
),

-- The primary resource holds the secondary, so a connection may be either. Its type may be deselected.
sides as (
    {%- for side, other in [('primary', 'secondary'), ('secondary', 'primary')] %}
    select
        trail.*,
        trail.{{ side }}_resource_id as connection_id,
        upper(trail.{{ other }}_resource_type) as other_type,
        {{ 'true' if side == 'primary' else 'false' }} as is_primary
    from trail
    left join {{ ref('stg_fivetran_lineage__connections').render() }} as connections
        on trail.{{ side }}_resource_id = connections.connection_id
    where upper(trail.{{ side }}_resource_type) in {{ of_a_connection }}
        or (trail.{{ side }}_resource_type is null and connections.connection_id is not null)
    {{ 'union all' if not loop.last }}
    {%- endfor %}
),

parsed as (
    select
        id,
        captured_at,
        connection_id,
        user_id,
        lower(interaction_method) as method,
        case
            when other_type in ('USER', 'TEAM') then 'ACCESS'
            when other_type not in ('ACCOUNT', 'DESTINATION', 'GROUP') then 'EDIT'
            else upper(sides.action)
        end as verb,
        {%- for column in ['old_values', 'new_values'] %}
        {{ fivetran_lineage.try_json(
            'case when ltrim(' ~ column ~ ") like '\"%' then " ~ fivetran_lineage.json_string(column) ~ ' else ' ~ column ~ ' end'
        ) }} as {{ column }}{{ ',' if not loop.last }}
        {%- endfor %}
    from sides
    where connection_id is not null
        and captured_at is not null
        and (is_primary or coalesce(other_type, 'ACCOUNT') in ('ACCOUNT', 'DESTINATION', 'GROUP', 'USER', 'TEAM'))
        -- Starting a sync or a test changes nothing.
        and coalesce(upper(sides.action), '') not like '%SYNC%'
        and coalesce(upper(sides.action), '') not like '%TEST%'
),

described as (
    select
        id,
        captured_at,
        connection_id,
        user_id,
        method,
        verb,
        lower({{ fivetran_lineage.json_text('new_values', ['paused']) }}) as is_paused,
        lower({{ fivetran_lineage.json_text('old_values', ['paused']) }}) as was_paused,
        {%- for setting in settings %}
        {%- set words = setting.split('_') %}
        {%- set keys = [setting, words[0] ~ words[1:] | map('capitalize') | join] | unique | list %}
        case
            when {{ fivetran_lineage.json_field('new_values', keys) }} is not null
                or {{ fivetran_lineage.json_field('old_values', keys) }} is not null
                then ', {{ setting }}'
            else ''
        end {{ 'as settings' if loop.last else '||' }}
        {%- endfor %}
    from parsed
)

select distinct
    id as audit_id,
    captured_at,
    connection_id,
    case
        when verb = 'CREATE' then 'connection_created'
        when verb = 'DELETE' then 'connection_deleted'
        when verb = 'ACCESS' then 'connection_access_changed'
        when is_paused = was_paused then 'connection_edited'
        when verb = 'PAUSE' or is_paused = 'true' then 'connection_paused'
        when verb = 'RESUME' or is_paused = 'false' then 'connection_resumed'
        else 'connection_edited'
    end as change_type,
    case when coalesce(verb, '') not in ('CREATE', 'DELETE', 'ACCESS') then nullif(substring(settings, 3), '') end
        as detail,
    user_id,
    case when method = 'web_ui' then 'ui' else method end as changed_via
from described
