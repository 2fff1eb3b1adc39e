"""`lineage apply --yaml`."""

import json

import pytest
import yaml
from fivetran_lineage.pipeline.apply.dbt_yaml.document import Document
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.shop import CUSTOMERS, PEOPLE, STAGING

HOSTILE = 'It\'s: "fine" # {{ 1 + 1 }} {% endraw %} {# \\ *a\n  第二行 🙂'
BEFORE = """\
# Kept by the data team.
version: 2
sources:
  - name: app
    schema: SHOP
    tables:
      - {name: clients, identifier: Customers}  # Renamed in 2024.
      - name: orders
models:

  - name: people   # For the mailer.
    columns:
      - name: KEY
        data_tests: [not_null]

      - name: tax_id
        description: ''
# The end.
"""
AFTER = """\
# Kept by the data team.
version: 2
sources:
  - name: app
    schema: SHOP
    tables:
      - {name: clients, description: Buyers., identifier: Customers}  # Renamed in 2024.
      - name: orders
models:

  - name: people   # For the mailer.
    description: "People: all."
    columns:
      - name: KEY
        description: "no"
        data_tests: [not_null]

      - name: tax_id
        description: Hashed.

      - name: order
        description: The id.
# The end.
"""


def approve(shop, texts):
    for id, text in texts.items():
        shop.describe(id, text)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.sampled
def test_it_only_adds_and_only_once(drafted, newline):
    path = drafted.root / "models" / "schema.yml"
    path.write_text(BEFORE, newline=newline)
    columns = {"key": "no", "tax_id": "Hashed.", "order": "The id."}
    approve(drafted, {CUSTOMERS: "Buyers.", PEOPLE: "People: all."})
    approve(drafted, {f"{PEOPLE}.{name}": text for name, text in columns.items()})
    assert "+        description: Hashed." in drafted.lineage("apply", "--yaml", "--dry-run").out
    assert path.read_text() == BEFORE
    for written in (5, 0):
        report = drafted.lineage("apply", "--yaml", "--format", "json").json
        assert report["descriptions_written"] == written
        assert path.read_bytes().decode() == AFTER.replace("\n", newline)
    assert drafted.comments() == {}


@pytest.mark.slow
def test_dbt_reads_back_any_text_and_a_model_without_an_entry_gets_one(drafted):
    approve(drafted, {STAGING: HOSTILE, f"{STAGING}.email": HOSTILE})
    drafted.lineage("apply", "--yaml")
    drafted.dbt("parse")
    nodes = json.loads((drafted.root / "target" / "manifest.json").read_text())["nodes"]
    assert nodes["model.shop.stg_customers"]["description"] == HOSTILE
    assert nodes["model.shop.people"]["columns"]['Mail "To" .x']["description"] == HOSTILE
    drafted.lineage("run")
    assert STAGING not in {row["subject_id"] for row in drafted.rows("lineage__review_queue")}


@pytest.mark.parametrize(
    ("columns", "why"),
    [
        ("[{name: key, description: Theirs.}]", "a different description"),
        ("&shared [{name: key}]\n  - {name: totals, columns: *shared}", "anchor"),
    ],
)
def test_a_persons_text_and_a_shared_entry_stay(drafted, columns, why):
    text = f"models:\n  - name: people\n    columns: {columns}\n"
    drafted.write("models/schema.yml", text)
    approve(drafted, {f"{PEOPLE}.key": "Ours."})
    assert why in drafted.lineage("apply", "--yaml").err
    assert (drafted.root / "models" / "schema.yml").read_text() == text


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.text(min_size=1, max_size=300), st.sampled_from(["- name: é🙂 # c\n", "- {name: é🙂} # c"])
)
def test_any_text_survives(text, entry):
    document = Document(f"models:\n{entry}")
    document.data["models"][0]["description"] = text
    edited = document.edited()
    assert yaml.safe_load(edited) == {"models": [{"name": "é🙂", "description": text}]}
    assert "# c" in edited
