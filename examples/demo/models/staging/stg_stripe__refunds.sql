select
    id as refund_id,
    charge_id,
    cast(amount / 100.0 as numeric{{ '(12, 2)' if target.type != 'bigquery' }}) as amount,
    created as refunded_at
from {{ source('stripe', 'refunds') }}
