"""Whose a tag is after a rename, on a warehouse where people use the same tag names as we do."""

import pytest
from fivetran_lineage.graph.relations import Relation, RelationColumn, catalog_of
from fivetran_lineage.io.dbt_project import find_project
from fivetran_lineage.pipeline.apply.object_tags import TagWriter
from fivetran_lineage.pipeline.apply.report import ApplyReport
from fivetran_lineage.pipeline.apply.tags import Tag
from fivetran_lineage.warehouses.base import ObjectTags
from fivetran_lineage.workspace.workspace import Workspace

EMAIL = {"pii_class": "email", "pii_handling": "clear"}
HASHED = {"pii_class": "phone", "pii_handling": "hashed"}


class Tagged(ObjectTags):
    """Tables of one column, by the names of both."""

    def __init__(self, store):
        self.store, self.held = store, {}

    def apply(self, wanted):
        relations = [Relation("d", "s", t, columns=(RelationColumn(c),)) for t, c in self.held]
        tags = [Tag(f"d.s.{t}.{c}", *tag) for (t, c), of in wanted.items() for tag in of.items()]
        TagWriter(self.store, self, catalog_of(relations), ApplyReport(False)).write(
            relations, tags
        )

    def creation_statements(self, meanings):
        return []

    def read(self, relations):
        return {
            f"d.s.{table}": {(column, name): value for name, value in tags.items()}
            for (table, column), tags in self.held.items()
        }

    def statements(self, relation, changes):
        for column, name, value in changes:
            self.held[relation.name, column][name] = value
        yield "select 1", changes

    def explain(self, error, relation):
        return str(error)


@pytest.fixture
def tags(shop):
    with Workspace(find_project(shop.root)) as workspace:
        yield Tagged(workspace.store)


@pytest.mark.parametrize("new", [("clients", "a"), ("people", "b")])
def test_ours_stay_ours_under_a_new_name(tags, new):
    tags.held = {("people", "a"): {}}
    tags.apply({("people", "a"): EMAIL})
    tags.held = {new: tags.held["people", "a"]}
    tags.apply({new: HASHED})
    assert tags.held[new] == HASHED


@pytest.mark.parametrize(
    ("remains", "theirs"), [(True, EMAIL), (False, {"pii_class": "email"})], ids=["twin", "lone"]
)
@pytest.mark.sampled
def test_a_persons_values_on_a_like_table_stay_theirs(tags, remains, theirs):
    tags.held = {("people", "a"): {}}
    tags.apply({("people", "a"): EMAIL})
    tags.held = (tags.held if remains else {}) | {("clients", "a"): dict(theirs)}
    tags.apply({("people", "a"): EMAIL, ("clients", "a"): HASHED})
    assert tags.held["clients", "a"].items() >= theirs.items()


def test_a_persons_class_stays_theirs_though_it_was_ours_on_a_dropped_copy(tags):
    tags.held = {("people", "a"): {"pii_class": "email"}, ("copy", "a"): {}}
    tags.apply({("people", "a"): EMAIL, ("copy", "a"): EMAIL})
    tags.held = {("clients", "a"): tags.held["people", "a"]}
    tags.apply({("clients", "a"): HASHED})
    assert tags.held["clients", "a"]["pii_class"] == "email"
