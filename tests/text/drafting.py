"""The rule drafts of a project that exists only as a manifest and a catalog."""

from fivetran_lineage.analysis.texts.facts import FactFinder
from fivetran_lineage.analysis.texts.knowledge import known_as_json, known_from_json, learn_all
from fivetran_lineage.analysis.texts.rule_drafts import draft_by_rule
from fivetran_lineage.analysis.texts.subjects import Subject
from fivetran_lineage.dbt.artifacts import read_manifest
from fivetran_lineage.dbt.claims import claims_of
from fivetran_lineage.dbt.metrics import metric_nodes
from fivetran_lineage.graph.index import Index
from fivetran_lineage.pii import find_pii

from tests.support.manifests import short


class Drafts:
    def __init__(self, project):
        read, manifest = project.read(), read_manifest(project.manifest_path)
        graph, index = read.graph, Index(read.graph)
        nodes = (*manifest.nodes.values(), *metric_nodes(manifest).values())
        claims = [claim for node in nodes for claim in claims_of(manifest, node)]
        pii, ids = find_pii(index), [id for id in graph.tables if "://" not in id]
        known = learn_all(index, ids, read.sql, claims, pii, manifest.dialect)
        assert all(known_from_json(known_as_json(each)) == each for each in known.tables.values())
        self.finder = FactFinder(index, {}, pii, read.sql, {}, known)
        self.ids = {short(id): id for id in (*graph.tables, *graph.columns)}

    def __call__(self, name, kind=None):
        kind = kind or ("column" if "." in name else "table")
        return draft_by_rule(self.finder, Subject(self.ids[name], kind, ""))
