select
    id as charge_id,
    cast(metadata_order_id as integer) as order_id,
    cast(amount / 100.0 as numeric{{ '(12, 2)' if target.type != 'bigquery' }}) as amount,
    status as charge_status,
    receipt_email,
    card_last_4,
    created as charged_at
from {{ source('stripe', 'charges') }}
