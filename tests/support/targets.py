"""The shop with three targets in one database: production, a developer's, and pull requests'."""

import shutil

from tests.support.once import built_once
from tests.support.shop import Shop

#: Each asks the warehouse for columns, as the well-known macro of its kind does.
_MACROS = """
{% macro names_in(relation) %}
  {% set columns = adapter.get_columns_in_relation(relation) if execute else [] %}
  {{ return(columns | map(attribute='name') | list) }}
{% endmacro %}

{% macro fill(relation, wanted) %}
  select {% for name in wanted %}
    {{ name if name in names_in(relation) else 'cast(null as int)' }} as {{ name }}
    {{- ',' if not loop.last }}
  {% endfor %} from {{ relation }}
{% endmacro %}

{% macro star(relation, except) %}
  select {{ names_in(relation) | reject('in', except) | join(', ') or '*' }} from {{ relation }}
{% endmacro %}

{% macro stack(relations) %}
  {% set types = {} %}
  {% for relation in relations if execute %}
    {% for column in adapter.get_columns_in_relation(relation) %}
      {% do types.setdefault(column.name, column.data_type) %}
    {% endfor %}
  {% endfor %}
  {% for relation in relations %}
    select '{{ relation }}' as came_from
    {%- for name, type in types.items() %},
      cast({{ name if name in names_in(relation) else 'null' }} as {{ type }}) as {{ name }}
    {%- endfor %}
    from {{ relation }} {{ 'union all' if not loop.last }}
  {% endfor %}
{% endmacro %}

{% macro sample() %}{{ 'limit 5' if target.name != 'prod' }}{% endmacro %}
"""
_MODELS = {
    "orders_tmp": "select * from {{ source('app', 'orders') }}",
    "stg_orders": "{{ fill(ref('orders_tmp'), ['customer_id', 'amount', 'coupon']) }}",
    "wide": "{{ star(ref('stg_customers'), var('left_out', ['tax_id'])) }}",
    "stacked": "{{ stack([ref('wide'), ref('stg_orders')]) }}",
    "mailing": "select email, amount from {{ ref('stacked') }}",
    "sampled": """{{ config(materialized='table' if target.name == 'prod' else 'view') }}
        select id from {{ ref('stg_customers') }} where id < {{ var('most', 9) }} {{ sample() }}""",
    "ids": "{{ config(materialized='ephemeral') }} select id, 1 as n from {{ ref('people_ids') }}",
    "people_ids": "select id, 2 as batch from {{ ref('stg_customers') }}",
    "visits": """{{ config(materialized='incremental') }}
        select id from {{ ref('people_ids') }}
        {% if is_incremental() %} where batch > (select max(id) from {{ this }}) {% endif %}""",
    "by_name": "select code from main.regions -- depends_on: {{ ref('regions') }}",
    "areas": "select r.area, i.n from {{ ref('regions') }} as r, {{ ref('ids') }} as i",
}
_WORKBOOK = """<workbook><datasources><datasource name='d'>
<connection class='duckdb' dbname='warehouse'>
  <relation name='totals' table='[main].[totals]' type='table'/>
</connection><column name='[total]'/><column name='[customer_id]'/></datasource></datasources>
<worksheets><worksheet name='Sheet'><table><view><datasource-dependencies datasource='d'>
  <column-instance column='[total]' name='[sum:total:qk]'/>
</datasource-dependencies></view><rows>[d].[sum:total:qk]</rows></table></worksheet></worksheets>
<dashboards><dashboard name='Spending'><zones><zone name='Sheet'/></zones></dashboard></dashboards>
</workbook>"""


def in_production(built_shop, tmp_path_factory):
    """After production's job and a steward's marks. Its manifest is in state/."""

    def build(folder):
        shop = built_shop.copy_to(folder)
        file = {"type": "duckdb", "path": "warehouse.duckdb", "threads": 1}
        schemas = {"prod": "main", "dev": "ann", "ci": "pr_{{ env_var('PR_NUMBER', '7') }}"}
        outputs = {name: file | {"schema": schema} for name, schema in schemas.items()}
        shop.write("profiles.yml", {"shop": {"target": "ci", "outputs": outputs}})
        shop.write("macros/columns.sql", _MACROS)
        shop.write("seeds/regions.csv", "code,area\n1,north\n")
        for name, sql in _MODELS.items():
            shop.write(f"models/{name}.sql", sql)
        shop.configure({"vars": {"most": 100}})
        shop.write("book.twb", _WORKBOOK)
        shop.write(
            "lineage.yml", {"ingest": {"sources": [{"kind": "tableau", "path": "book.twb"}]}}
        )
        shop.execute("insert into shop.customers values (1, 'a', md5('x'), 'b', '2026-06-01')")
        shop.dbt("build", "-t", "prod", "--exclude", "package:fivetran_lineage")
        shop.lineage("sync", "-t", "prod")
        shop.lineage("review", "pii", "shop.customers.data", "health", "-t", "prod")
        shop.lineage("review", "pii", "shop.orders.amount", "none", "-t", "prod")
        (folder / "state").mkdir()
        shutil.copy(folder / "target/manifest.json", folder / "state")

    return Shop.at(built_once(tmp_path_factory, "three targets", build))


def edit(shop, model, old, new):
    path = shop.root / f"models/{model}.sql"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
