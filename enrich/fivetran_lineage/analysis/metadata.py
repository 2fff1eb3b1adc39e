"""All that questions and the portal need, in memory, so that the warehouse can be closed."""

from dataclasses import dataclass, field
from functools import cached_property

from fivetran_lineage.analysis.formulas import Formulas
from fivetran_lineage.analysis.views import LoadedView
from fivetran_lineage.fivetran.freshness import Freshness
from fivetran_lineage.fivetran.spending import Cost
from fivetran_lineage.pii import Pii
from fivetran_lineage.store.store import Store
from fivetran_lineage.store.texts import INHERITED
from fivetran_lineage.workspace.records import Records


@dataclass
class ProjectMetadata:
    view: LoadedView
    pii: dict[str, Pii]
    #: What a person wrote or approved, by its subject's id and its kind.
    texts: dict[tuple[str, str], str] = field(default_factory=dict)
    freshness: dict[str, Freshness] = field(default_factory=dict)
    costs: list[Cost] = field(default_factory=list)
    #: True if it was cut down to some schemas, so that "nothing" may mean "nothing that you see".
    is_limited: bool = False
    #: Set where more is known than the view tells: dbt's hooks, and each first build.
    given_formulas: Formulas | None = None

    @cached_property
    def formulas(self) -> Formulas:
        return self.given_formulas or Formulas(self.view, self.pii)

    def description(self, id: str) -> str | None:
        graph = self.view.outline
        own = graph.columns.get(id) or graph.tables[id]
        return own.description or self.texts.get((id, "column" if id in graph.columns else "table"))


def peoples_texts(store: Store) -> dict[tuple[str, str], str]:
    """As `lineage__columns` has them. Only writing an inherited text back awaits a decision."""
    is_inherited = f"kind = 'column' and status = 'pending' and author = '{INHERITED}'"
    where = f"status in ('approved', 'documented') or ({is_inherited})"
    rows = store.select("lineage__descriptions", ["subject_id", "kind", "text"], where)
    return {(id, kind): text for id, kind, text in rows}


def read_metadata(records: Records) -> ProjectMetadata:
    view = LoadedView(records.index, records.sql, records.manifest.dialect)
    texts = peoples_texts(records.store)
    first_sql = dict[str, str](records.store.select("incremental_sql", ["table_id", "first_sql"]))
    formulas = Formulas(view, records.pii, records.claims, first_sql)
    return ProjectMetadata(
        view, records.pii, texts, records.freshness, records.costs, given_formulas=formulas
    )
