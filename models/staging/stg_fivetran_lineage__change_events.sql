{%- set text = fivetran_lineage.type_name('text') %}

{% for side in ['source', 'destination'] %}
{% for level in ['schema', 'table', 'column'] %}
select distinct
    cast('{{ side }}' as {{ text }}) as side,
    cast('{{ level }}' as {{ text }}) as object_kind,
    {{ level }}_id as object_id,
    connection_id,
    detected_at,
    upper(change_type) as change_type,
    lower(attribute_name) as attribute_name,
    new_value
from (
    {{ fivetran_lineage.platform_rows(side ~ '_' ~ level ~ '_change_event', {
        level ~ '_id': 'text',
        'connection_id': 'text',
        'detected_at': 'timestamp',
        'change_type': 'text',
        'attribute_name': 'text',
        'new_value': 'text'
    }) }}
) as events
{{ 'union all' if (side, level) != ('destination', 'column') }}
{% endfor %}
{% endfor %}
