-- Redshift's own functions and system views, as its SQL reference describes them.
create schema redshift;
grant usage on schema redshift to public;
alter database demo set search_path = public, redshift, pg_catalog;
alter database demo set standard_conforming_strings = off;
alter database demo set escape_string_warning = off;
alter database demo set timezone = 'Asia/Tokyo';
alter database demo set jit = off;
set search_path = redshift, pg_catalog;

create function refuse(message text) returns integer language plpgsql
as $$ begin raise exception '%', message; end $$;

create function boolean_as_text(boolean) returns text language sql
as $$ select redshift.refuse('cannot cast type boolean to character varying')::text $$;
update pg_cast set castfunc = 'boolean_as_text'::regproc
where castsource = 'boolean'::regtype and casttarget in ('text'::regtype, 'varchar'::regtype);

create function getdate() returns timestamp language sql as $$ select localtimestamp(0) $$;

create function dateadd(part text, amount bigint, moment timestamp) returns timestamp language sql
as $$ select moment + amount * ('1 ' || part)::interval $$;

-- It counts the boundaries that are crossed.
create function datediff(part text, first timestamp, last timestamp) returns bigint language sql
as $$ select extract(epoch from date_trunc(part, last) - date_trunc(part, first))
    / extract(epoch from ('1 ' || part)::interval) $$;

create function regexp_substr(text, text) returns text language sql
as $$ select coalesce(substring($1 from $2), '') $$;

create function parsed(text) returns jsonb language plpgsql immutable
as $$ begin return $1::jsonb; exception when others then return null; end $$;

create function is_valid_json(text) returns boolean language sql
as $$ select coalesce(jsonb_typeof(redshift.parsed($1)) <> 'array', false) $$;

create function is_valid_json_array(text) returns boolean language sql
as $$ select coalesce(jsonb_typeof(redshift.parsed($1)) = 'array', false) $$;

create function json_extract_path_text(text, text, boolean) returns text language sql
as $$ select case when jsonb_typeof(j) = 'object' then coalesce(j ->> $2, '') end
    from redshift.parsed($1) as j $$;

create function json_extract_array_element_text(text, integer, boolean) returns text language sql
as $$ select case when jsonb_typeof(j) = 'array' then j ->> $2 end from redshift.parsed($1) as j $$;

create function json_array_length(text, boolean) returns integer language sql
as $$ select case when jsonb_typeof(j) = 'array' then jsonb_array_length(j) end
    from redshift.parsed($1) as j $$;

create domain super as jsonb;
create function json_size(super) returns integer language sql as $$ select octet_length($1::text) $$;
create function json_serialize(super) returns text language sql as $$ select case
    when redshift.json_size($1) <= 65535 then $1::text else redshift.refuse('Invalid input')::text
end $$;

-- The proxy marks a late-binding view as a security barrier.
create view late_binding as
select oid from pg_catalog.pg_class where 'security_barrier=true' = any(reloptions);

create view pg_attribute as
select attrelid, attname, attnum, attisdropped, atttypid, atttypmod
from pg_catalog.pg_attribute where attrelid not in (select oid from late_binding);

create view pg_views as
select n.nspname as schemaname, c.relname as viewname, pg_get_viewdef(c.oid)
    || case when c.oid in (select oid from late_binding) then ' with no schema binding' else '' end
    as definition
from pg_catalog.pg_class as c join pg_namespace as n on n.oid = c.relnamespace
where c.relkind = 'v';

create function refuse_late_comments() returns event_trigger language plpgsql as $$ begin
    perform redshift.refuse('a late-binding view has no columns to comment on')
    from pg_event_trigger_ddl_commands()
    where objsubid > 0 and objid in (select oid from redshift.late_binding);
end $$;
create event trigger late_comments on ddl_command_end when tag in ('COMMENT')
execute function refuse_late_comments();

create view svv_tables with (security_invoker) as
select table_catalog::text, table_schema::text, table_name::text, table_type::text,
    obj_description(c.oid, 'pg_class') as remarks, c.oid
from information_schema.tables
join pg_namespace as n on n.nspname = table_schema
join pg_catalog.pg_class as c on c.relnamespace = n.oid and c.relname = table_name
where table_schema <> 'redshift';

create view svv_columns with (security_invoker) as
select t.table_catalog, t.table_schema, t.table_name, column_name::text, ordinal_position::integer,
    coalesce(domain_name::text, data_type::text) as data_type, character_maximum_length::integer,
    numeric_precision::integer, numeric_scale::integer,
    col_description(t.oid, ordinal_position::integer) as remarks
from information_schema.columns as c
join svv_tables as t on t.table_schema = c.table_schema and t.table_name = c.table_name;

-- Postgres sees one database, so the schema `raw_<name>` plays the schema <name> of a database `raw`.
create view svv_all_columns with (security_invoker) as
select 'raw'::text as database_name, substr(table_schema, 5) as schema_name, table_name, column_name,
    ordinal_position, data_type, character_maximum_length, numeric_precision, numeric_scale,
    left(remarks, 256) as remarks
from svv_columns where table_schema ~ '^raw_';

create view svv_all_tables with (security_invoker) as
select 'raw'::text as database_name, substr(table_schema, 5) as schema_name, table_name,
    replace(table_type, 'BASE ', '') as table_type, left(remarks, 256) as remarks
from svv_tables where table_schema ~ '^raw_';

create function pg_get_late_binding_view_cols() returns setof record language sql
as $$ select ''::name, ''::name, ''::name, ''::varchar, 0 where false $$;

set allow_system_table_mods = on;
create view pg_catalog.svv_external_columns as
select 0 as columnnum, ''::text as schemaname, ''::text as tablename, ''::text as columnname,
    ''::text as external_type
where false;

grant select on all tables in schema redshift to public;
grant select on pg_catalog.svv_external_columns to public;
