with users as (
    {{ fivetran_lineage.platform_rows('user', {
        'id': 'text',
        'given_name': 'text',
        'family_name': 'text',
        'email': 'text'
    }, key='id') }}
)

select
    id as user_id,
    nullif(trim(coalesce(given_name, '') || ' ' || coalesce(family_name, '')), '') as user_name,
    lower(email) as email
from users
