{{ config(enabled=true) }}

-- Breaches of the policies in lineage.yml, as of the last `lineage sync`. A waiver that has
-- expired since then no longer counts.
select rule, subject_id, message, path, fix
from {{ ref('lineage__findings').render() }}
where status = 'open'
    or waiver_expires < cast('{{ run_started_at.strftime("%Y-%m-%d") }}' as date)
