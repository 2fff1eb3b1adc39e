"""A developer's target with nothing built, compared with production's store."""

import pytest
from fivetran_lineage.analysis.impact.production import Production
from fivetran_lineage.dbt.artifacts import read_manifest
from fivetran_lineage.editor.baseline import as_synced

from tests.support.manifests import Artifacts

TYPED = "select {{ star(from=ref('a')) }}, 1 as one from {{ ref('a') }}"
MACRO = "{% macro star(from) %}{{ adapter.get_columns_in_relation(from) }}{% endmacro %}"
LISTED, UNLISTED = '"x",\n  "y"', "*\n/* No columns were returned. */"


def project(folder, schema, sql):
    files = Artifacts(folder, "postgres")
    files.sections["macros"] = {"macro.shop.star": {"macro_sql": MACRO}}
    files.model("a", "select 1 as x, 2 as y", schema=schema)
    files.model("b", sql, schema=schema, raw_code=TYPED)
    return files


@pytest.mark.parametrize(
    ("sql", "is_edited", "is_unseen"),
    [
        (f"select {UNLISTED}, 1 as one from {{a}}", False, False),
        (f"select {UNLISTED} from {{a}}", True, False),
        ("select 1 as one from {a}", False, True),
    ],
)
def test_a_macro_that_found_no_table_is_no_edit(tmp_path, sql, is_edited, is_unseen):
    synced = project(tmp_path, "prod", f"select {LISTED}, 1 as one from {{a}}").read()
    production = Production(synced.graph, synced.sql, own=set(synced.graph.tables))
    files = project(tmp_path, "dev", sql)
    files.write()
    before, unseen = as_synced(read_manifest(files.manifest_path), production, {})
    model = before.nodes["model.shop.b"]
    assert model.id == "db.prod.b" and f"{LISTED}, 1 as one" in model.sql
    assert (model.raw["raw_code"] != TYPED, bool(unseen)) == (is_edited, is_unseen)
