"""A workbook's data sources, sheets and dashboards."""

from xml.etree.ElementTree import Element

from fivetran_lineage.graph.model import Kind
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.integrations.readers.tableau.datasource import DataSource, references_in
from fivetran_lineage.integrations.readers.tableau.formula import REFERENCE, names_in
from fivetran_lineage.integrations.readers.tableau.places import Places


def read_published(root: Element, stem: str, places: Places) -> None:
    name = next((each.get("id") for each in root.iterfind("repository-location")), None) or stem
    source = DataSource(root, [], ("published", name), places)
    source.trace(lambda names: None)
    places.published[name] = source.ids


def read_workbook(root: Element, path: tuple[str, ...], places: Places) -> None:
    workbook = _Workbook(root, path, places)
    for source in workbook.sources.values():
        source.trace(workbook.find)
    for sheet in root.iterfind("worksheets/worksheet"):
        workbook.add_view(sheet, "sheets")
    # A story goes last, since it shows dashboards.
    for board in sorted(
        root.iterfind("dashboards/dashboard"), key=lambda each: each.get("type", "")
    ):
        workbook.add_view(board, "dashboards")


class _Workbook:
    def __init__(self, root: Element, path: tuple[str, ...], places: Places) -> None:
        self._path, self._flows = path, places.flows
        self.sources: dict[str, DataSource] = {}
        self._shown: dict[str, list[str]] = {}
        copies: dict[str, list[Element]] = {}
        for each in root.iter("datasource-dependencies"):
            copies.setdefault(each.get("datasource", ""), []).extend(each)
        labels = set()
        for element in root.iterfind("datasources/datasource"):
            name = element.get("name") or element.get("formatted-name") or "data"
            label = element.get("caption") or name
            if name != "Parameters":
                own = (*path, "datasources", name if label in labels else label)
                self.sources[name] = DataSource(element, copies.get(name, []), own, places)
                labels.add(label)

    def find(self, names: list[str]) -> str | None:
        source = self.sources.get(names[0])
        return source.find(names[-1]) if source and names[1:] else None

    def add_view(self, view: Element, folder: str) -> None:
        name = view.get("name", "")
        node = self._flows.outside(Kind.EXPOSURE, "tableau", *self._path, folder, name)
        shown = [id for names in _named_by(view) if (id := self.find(names))]
        for part in (*view.iter("zone"), *view.iter("story-point")):
            shown += self._shown.get(part.get("name", part.get("captured-sheet", "")), [])
        self._shown[name] = list(dict.fromkeys(shown))
        for id in self._shown[name]:
            self._flows.shows(node, id)
        for each in view.iter("filter"):
            for id in filter(None, map(self.find, references_in(each))):
                self._flows.edge(id, node.id, Role.FILTER)
        for each in view.iter("datasource-dependencies"):
            if each.get("datasource") not in (*self.sources, "Parameters"):
                self._flows.gap(node.id, "it uses a data source that the workbook lacks")


def _named_by(view: Element) -> list[list[str]]:
    named = [
        [each.get("datasource", ""), *names_in(field.get("column", field.get("name", "")))]
        for each in view.iter("datasource-dependencies")
        for field in each
    ]
    for each in view.iter():
        # A style can outlive the use of its field.
        if each.tag not in ("format", "encoding", "bucket"):
            for text in (each.text or "", each.get("column", ""), each.get("param", "")):
                named += map(names_in, REFERENCE.findall(text))
    return named
