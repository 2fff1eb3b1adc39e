"""What Collibra calls each table and column."""

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.integrations.export import Dataset, Field
from fivetran_lineage.settings.publish import CollibraSettings


class Names:
    """Full names as Edge makes them: connection>database>schema>table>column(column)."""

    def __init__(self, settings: CollibraSettings) -> None:
        self._settings = settings

    def is_crawled(self, dataset: Dataset) -> bool:
        is_mapped = dataset.kind == Kind.UPSTREAM and dataset.path[0] in self._settings.sources
        return dataset.is_in_warehouse or is_mapped

    def parts(self, dataset: Dataset) -> list[str]:
        if dataset.is_in_warehouse:
            return [self._settings.connection or "CONNECTION", *dataset.path]
        if self.is_crawled(dataset):
            return [*self._settings.sources[dataset.path[0]].split(">"), *dataset.path[1:]]
        return [dataset.system, *dataset.path]

    def full(self, dataset: Dataset, field: Field | None = None) -> str:
        return ">".join(self.parts(dataset)) + (f">{field.name}(column)" if field else "")
