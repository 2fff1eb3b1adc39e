"""No edge leaves a nested field, and no answer may take that for "nothing reads it"."""

import pytest
from fivetran_lineage.analysis.metadata import ProjectMetadata
from fivetran_lineage.analysis.questions.tools import Tools
from fivetran_lineage.analysis.views import LoadedView
from fivetran_lineage.graph.fields import fields_of
from fivetran_lineage.graph.index import Index
from fivetran_lineage.graph.relations import Relation, RelationColumn
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.pii import find_pii

from tests.support.manifests import Artifacts

FIELD = 'db.raw.people."home.email"'


@pytest.fixture
def tools(tmp_path):
    project = Artifacts(tmp_path, "bigquery")
    project.source("people", {"home": "STRUCT<email STRING, size INT64>"})
    project.model("picked", "select p.home.email as a, home.size as b from {people} as p")
    graph = project.read().graph
    fields = (RelationColumn("home.email", "STRING"), RelationColumn("home.size", "INT64"))
    for column, edge in fields_of(graph, Relation("db", "raw", "people", fields=fields)):
        graph.columns[column.column_id] = column
        graph.edges.append(edge)
    index = Index(graph)
    return Tools(ProjectMetadata(LoadedView(index, {}, "bigquery"), find_pii(index)))


def test_personal_data_in_a_field_reaches_the_model_that_selects_it_and_no_other_field(tools):
    found = {row["column_id"] for row in tools.pii(pii_class="email")["columns"]}
    assert found == {"db.raw.people.home", FIELD, "db.main.picked.a"}


def test_each_tool_that_looks_downstream_names_the_column_to_ask_about(tools):
    for ask in (tools.impact, tools.pii, lambda id: tools.trace(id, down=True)):
        with pytest.raises(InputError, match=r"Ask about db\.raw\.people\.home\."):
            ask(FIELD)
    assert tools.trace(FIELD)["origins"] == ["db.raw.people.home"]
