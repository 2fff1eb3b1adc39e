"""The post-hook on DuckDB. tests/snowflake has the tags."""

import yaml

from tests.support.shop import PEOPLE, STAGING

HOSTILE = "It's \"fine\"; -- \\' {{ 1 + 1 }} $$ 50% ?\n第二行 🙂"


def test_approved_comments_survive_a_rebuild_and_persist_docs(drafted):
    texts = {
        (PEOPLE, "table"): "A table.",
        (f'{PEOPLE}."mail ""to"" .x"', "column"): HOSTILE,
        (f"{PEOPLE}.key", "column"): "123",
        (f"{STAGING}.id", "column"): "Of a view.",
    }
    for (id, _), text in texts.items():
        drafted.describe(id, text)
    drafted.lineage("apply")

    # Left to itself, `persist_docs` blanks a column that is listed without a description.
    columns = [{"name": "key"}, {"name": "tax_id", "description": "From the YAML."}]
    declared = yaml.safe_load((drafted.root / "models" / "schema.yml").read_text())
    drafted.write(
        "models/schema.yml", declared | {"models": [{"name": "people", "columns": columns}]}
    )
    hook = "{{ fivetran_lineage.restore_metadata() }}"
    drafted.configure({"models": {"+post-hook": hook, "+persist_docs": {"columns": True}}})
    drafted.dbt("run", "--select", "stg_customers", "people")
    assert drafted.comments() == {
        "people": "A table.",
        'people.Mail "To" .x': HOSTILE,
        "people.key": "123",
        "people.order": "Of a view.",  # A copy of stg_customers.id.
        "people.tax_id": "From the YAML.",
        "stg_customers.id": "Of a view.",
    }
