{%- set platform_database = fivetran_lineage.text_literal(fivetran_lineage.platform_database()) -%}
{%- set platform_schema = fivetran_lineage.text_literal(fivetran_lineage.platform_schema()) -%}

with mapped as (
    {{ fivetran_lineage.select_rows(fivetran_lineage.destination_databases()) }}
),

-- The home destination wrote the Platform schema, so its tables are in the same database.
-- The lower the rank, the better a destination's claim to be it.
home_claims as (
    select
        destination_id as destination_key,
        case
            when is_deleted then 4
            when source_system = 'fivetran_log' and lower(connection_name) = lower({{ platform_schema }}) then 1
            when source_system = 'fivetran_log' then 2
            else 3
        end as claim
    from {{ ref('stg_fivetran_lineage__connections').render() }}
    where destination_id is not null
    union all
    select distinct coalesce(destination_id, ''), 4
    from {{ ref('stg_fivetran_lineage__destination_tables').render() }}
),

home_ranks as (
    select
        home_claims.destination_key,
        rank() over (
            order by min(home_claims.claim), case when mapped.destination_id is null then 1 else 0 end
        ) as home_rank
    from home_claims
    left join mapped on home_claims.destination_key = mapped.destination_id
    where mapped.destination_id is null or lower(mapped.database_name) = lower({{ platform_database }})
    group by home_claims.destination_key, mapped.destination_id
),

homes as (
    select
        destination_key,
        count(*) over () = 1 as is_certain
    from home_ranks
    where home_rank = 1
)

select destination_id, database_name, cast('var' as {{ fivetran_lineage.type_name('text') }}) as placed_by
from mapped

union all

select distinct
    home_claims.destination_key,
    case when homes.is_certain then {{ platform_database }} end,
    case when homes.is_certain then 'home' when homes.destination_key is null then 'other' else 'undecided' end
from home_claims
left join homes on home_claims.destination_key = homes.destination_key
left join mapped on home_claims.destination_key = mapped.destination_id
where mapped.destination_id is null
