-- Two weeks of the Platform Connector log, and the usage since the first sync.
create table demo_scratch.syncs as
select
    c.*, d.sync_day, d.busy,
    md5(c.connection_id || d.sync_day) as sync_id,
    c.connection_name = 'stripe' and d.sync_day = '2026-12-07' as failed
from demo_scratch.connections as c
cross join demo_scratch.sync_days as d;

create table demo_scratch.loads as
select s.*, t.destination_table, cast(floor(t.daily_rows * s.busy / 100.0) as bigint) as row_count
from demo_scratch.syncs as s
inner join demo_scratch.synced_tables as t on s.connection_name = t.connection_name
where not s.failed;

-- past_hour is minutes and seconds after the hour at which the sync starts.
create table demo_scratch.events (
    connection_name varchar, sync_day varchar, past_hour varchar, event varchar,
    message_event varchar, message_data varchar
);

-- The routine of every sync. Connector versions differ in how they spell keys.
insert into demo_scratch.events
select
    connection_name, sync_day, '00:00', 'INFO', 'sync_start',
    case when service = 'postgres' then '{"sync_type":"INCREMENTAL"}' end
from demo_scratch.syncs
union all
select
    connection_name, sync_day, '00:50', 'INFO', 'extract_summary',
    '{"status":"SUCCESS","total_rows":' || cast(sum(row_count) as varchar) || '}'
from demo_scratch.loads
group by connection_name, sync_day
union all
select connection_name, sync_day, '01:10', 'INFO', 'write_to_table_start', '{"table":"' || destination_table || '"}'
from demo_scratch.loads
union all
select connection_name, sync_day, '02:00', 'INFO', 'write_to_table_end', '{"table":"' || destination_table || '"}'
from demo_scratch.loads
union all
select
    connection_name, sync_day, '02:01', 'INFO', 'records_modified',
    '{"schema":"' || destination_schema || '","table":"' || destination_table || '","'
        || case when service = 'stripe' then 'operation_type' else 'operationType' end
        || '":"REPLACED_OR_INSERTED","count":' || cast(row_count as varchar) || '}'
from demo_scratch.loads
union all
select
    connection_name, sync_day, '02:09', 'INFO', 'sync_stats',
    '{"extract_time_s":50,"process_time_s":20,"load_time_s":60,"total_time_s":130}'
from demo_scratch.syncs
where not failed
union all
select connection_name, sync_day, '02:10', 'INFO', 'sync_end', '{"status":"SUCCESSFUL"}'
from demo_scratch.syncs
where not failed;

-- What happened besides: a rate limit, a message in plain text, a new column, and a failed sync.
insert into demo_scratch.events values
    ('salesforce', '2026-11-28', '00:20', 'WARNING', 'warning', '{"type":"retry_api_call","message":"Request limit exceeded, retrying in 20 seconds"}'),
    ('shop', '2026-11-30', '00:05', 'INFO', 'info', 'Reading changes from the replication slot'),
    ('shop', '2026-12-03', '01:00', 'INFO', 'alter_table', '{"type":"ADD_COLUMN","table":"orders","properties":{"columnName":"coupon_code","dataType":"STRING"}}'),
    ('stripe', '2026-12-07', '00:04', 'SEVERE', 'error', '{"type":"authentication_error","message":"The API key has expired"}'),
    ('stripe', '2026-12-07', '00:05', 'SEVERE', 'sync_end', '{"status":"FAILURE_WITH_TASK","reason":"The API key has expired","taskType":"reconnect"}');

-- Some rows arrive as a JSON string that wraps the JSON. chr(92) is a backslash, which Snowflake
-- would read as an escape if it were written out.
update demo_scratch.events
set message_data = '"' || replace(message_data, '"', chr(92) || '"') || '"'
where connection_name = 'salesforce' and message_event = 'sync_end' and sync_day < '2026-11-27';

create table fivetran_metadata.log (
    id varchar, time_stamp timestamp, connection_id varchar, event varchar, message_event varchar,
    message_data varchar, sync_id varchar, _fivetran_synced timestamp
);
insert into fivetran_metadata.log
select
    s.connection_id, cast(s.sync_day || ' ' || s.sync_hour || ':' || e.past_hour as timestamp),
    s.connection_id, e.event, e.message_event, e.message_data, s.sync_id,
    cast(s.sync_day || ' 05:02:10' as timestamp)
from demo_scratch.events as e
inner join demo_scratch.syncs as s on e.connection_name = s.connection_name and e.sync_day = s.sync_day;

-- Changes made in the dashboard belong to no sync, and use source names.
insert into fivetran_metadata.log values
    ('brisk_meadow', '2026-11-24 14:12:00', 'brisk_meadow', 'INFO', 'change_schema_config',
     '{"actor":"steady_lantern","connectorId":"brisk_meadow","properties":{"HASHED_COLUMNS":[{"schema":"public","table":"customers","columns":["tax_id"]}]}}',
     null, '2026-11-25 05:02:10'),
    ('brisk_meadow', '2026-12-01 10:40:00', 'brisk_meadow', 'INFO', 'change_schema_config',
     '{"actor":"steady_lantern","connectorId":"brisk_meadow","properties":{"DISABLED_COLUMNS":[{"schema":"public","table":"customers","columns":["date_of_birth"]}]}}',
     null, '2026-12-02 05:02:10');

create table fivetran_metadata."user" (id varchar, given_name varchar, family_name varchar, email varchar);
insert into fivetran_metadata."user" values ('steady_lantern', 'Noor', 'Haddad', 'noor@example.com');

create table fivetran_metadata.audit_trail (
    id varchar, captured_at timestamp, user_id varchar, action varchar, interaction_method varchar,
    primary_resource_type varchar, primary_resource_id varchar, old_values varchar, new_values varchar
);
insert into fivetran_metadata.audit_trail values
    ('audit_1', '2026-11-24 14:12:00', 'steady_lantern', 'EDIT', 'WEB_UI', 'CONNECTION', 'brisk_meadow',
     '{"sync_frequency":360}', '{"sync_frequency":1440}');

create table fivetran_metadata.incremental_mar (
    connection_name varchar, destination_id varchar, schema_name varchar, table_name varchar,
    measured_date date, free_type varchar, sync_type varchar, incremental_rows bigint,
    updated_at timestamp, _fivetran_synced timestamp
);
insert into fivetran_metadata.incremental_mar
select
    connection_name, 'sunlit_valley', destination_schema, destination_table, cast(sync_day as date),
    'PAID', 'UNKNOWN', row_count,
    cast(sync_day || ' 05:00:00' as timestamp), cast(sync_day || ' 05:02:10' as timestamp)
from demo_scratch.loads
union all
select
    connection_name, 'sunlit_valley', destination_schema, 'log', cast(sync_day as date),
    'SYSTEM', 'UNKNOWN', 45,
    cast(sync_day || ' 05:00:00' as timestamp), cast(sync_day || ' 05:02:10' as timestamp)
from demo_scratch.syncs
where service = 'fivetran_log';

-- Usage goes back further than the log, to the first syncs, which are free.
insert into fivetran_metadata.incremental_mar
select
    t.connection_name, 'sunlit_valley', c.destination_schema, t.destination_table,
    cast(earlier.measured_date as date), earlier.free_type, 'UNKNOWN', t.daily_rows * earlier.days_of_rows,
    cast(earlier.measured_date || ' 05:00:00' as timestamp), cast(earlier.measured_date || ' 05:02:10' as timestamp)
from demo_scratch.synced_tables as t
inner join demo_scratch.connections as c on t.connection_name = c.connection_name
cross join (
    select '2026-09-01' as measured_date, 'INITIAL' as free_type, 200 as days_of_rows
    union all select '2026-09-30', 'PAID', 16
    union all select '2026-10-31', 'PAID', 30
    union all select '2026-11-23', 'PAID', 23
) as earlier;

create table fivetran_metadata.usage_cost (
    destination_id varchar, measured_month varchar, amount numeric(12, 2), _fivetran_synced timestamp
);
insert into fivetran_metadata.usage_cost values
    ('sunlit_valley', '2026-09', 159.40, '2026-12-07 05:02:10'),
    ('sunlit_valley', '2026-10', 285.75, '2026-12-07 05:02:10'),
    ('sunlit_valley', '2026-11', 286.65, '2026-12-07 05:02:10'),
    ('sunlit_valley', '2026-12', 77.80, '2026-12-07 05:02:10');

drop schema demo_scratch cascade;
