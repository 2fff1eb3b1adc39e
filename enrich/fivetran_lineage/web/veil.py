"""Takes the names that someone may not see out of texts, and puts them back into their edits."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from fivetran_lineage.graph.ids import outside_part, split_name, split_outside_id
from fivetran_lineage.graph.index import Index, grouped
from fivetran_lineage.graph.model import UNMATCHED, Column, Graph, Kind, Table
from fivetran_lineage.io.errors import InputError

HIDDEN = "[hidden]"
_MARK = re.compile(re.escape(HIDDEN), re.IGNORECASE)
_PLAIN = re.compile(r"[^\W\d_]+")
_NOT_PROSE = re.compile(r"[_\d]|[a-z][A-Z]")


class _Names:
    """Those of some tables and columns, in lower case."""

    def __init__(self, graph: Graph, ids: Iterable[str]) -> None:
        self.tables, self.columns = set[str](), set[str]()
        #: Databases, schemas and connections.
        self.places = set[str]()
        #: The parts that stand side by side in an id, such as a schema and its table.
        self.pairs = set[tuple[str, str]]()
        for id in ids:
            if column := graph.columns.get(id):
                self._add_column(column, graph.tables[column.table_id])
            elif table := graph.tables.get(id):
                self._add_table(table)
            else:
                self._add_former(id)

    def _add_table(self, table: Table) -> None:
        if table.table_id.startswith(f"{UNMATCHED}://"):
            return  # It bears the name of another table.
        parts = _parts(table.table_id)
        self.tables |= {table.name.lower(), parts[-1]}
        in_dbt = (table.node_id or "").lower().split(".")
        self.tables.update(in_dbt[3:4] if in_dbt[0] == "source" else in_dbt[2:3])
        self.pairs.update(pairwise(parts))
        self.places.update(() if "://" in table.table_id else parts[:-1])
        self.places.update([table.connection_name.lower()] if table.connection_name else ())

    def _add_column(self, column: Column, table: Table) -> None:
        name = column.name.lower()
        self.columns.add(name)
        self.pairs |= {(table.name.lower(), name), (_parts(table.table_id)[-1], name)}

    def _add_former(self, id: str) -> None:
        parts = _parts(id)
        is_table = "://" not in id and len(parts) <= 3
        self.tables.update(parts[-1:] if is_table else parts[-2:-1])
        self.columns.update(() if is_table else parts[-1:])
        self.places.update(() if "://" in id else parts[: -1 if is_table else -2])
        self.pairs.update(pairwise(parts))


def _parts(id: str) -> list[str]:
    if "://" not in id:
        return split_name(id.lower())
    return [split_outside_id(f"/{part}")[1].lower() for part in id.partition("://")[2].split("/")]


class Veil:
    def __init__(self, index: Index, visible: set[str], former: Collection[str] = ()) -> None:
        """`former` has hidden ids that have left the graph, which older texts still name."""
        graph = index.graph
        ids = (graph.tables.keys() | graph.columns.keys() | set(former)) - visible
        self._shown = shown = _Names(graph, visible)
        hidden = _Names(graph, ids)
        self._known = shown.tables | shown.columns | shown.places
        self._visible, self._ids = visible, {id.lower() for id in ids}
        self._tables = hidden.tables - shown.tables
        self._columns = hidden.columns - self._known
        self._pairs = hidden.pairs - shown.pairs
        # Any word is some column's name. A plain one means it only if that feeds what is shown.
        feeding = {graph.columns[id].name.lower() for id in _feeding(index, visible)}
        feeding |= _Names(graph, former).columns
        self._words = self._tables | (hidden.places - self._known) | (feeding & self._columns)
        names = self._known | self._words | self._columns
        self._spellings = {
            spelling.lower(): name
            for name in names
            if _PLAIN.search(name) and not re.fullmatch(r"\w+", name)
            for spelling in (name.replace('"', '""'), outside_part(name), name)
        }
        phrases = "|".join(map(re.escape, sorted(self._spellings, key=len, reverse=True)))
        part = rf"(?:(?<!\w)(?:{phrases or '(?!)'})(?!\w)|\w+)"
        self._part = re.compile(part, re.IGNORECASE)
        address, dotted = rf"\w+:/+{part}(?:[/.:%@-]+{part})*", rf'{part}(?:["`]?\.["`]?{part})*'
        self._name = re.compile(f"{_MARK.pattern}|{address}|{dotted}", re.IGNORECASE)

    def over(self, text: str, is_sql: bool = False) -> str:
        return self._name.sub(lambda n: HIDDEN if self._is_hidden(n, is_sql) else n[0], text)

    def over_any(self, text: str | None) -> str | None:
        return text and self.over(text)

    def restored(self, edit: str, originals: Sequence[str]) -> str:
        """An edit of one of these texts as it was shown, with each mark's name put back."""
        if not _MARK.search(edit):
            return edit
        original = max(originals, key=lambda o: SequenceMatcher(None, self.over(o), edit).ratio())
        names = [name[0] for name in self._name.finditer(original) if self._is_hidden(name, False)]
        leads, edited = _leads(self.over(original)), _leads(edit)
        if len(names) == len(edited) == 1:
            edited = leads
        # A mark is known by the words before it, so a sentence may move without its name changing.
        known = grouped(zip(leads, names, strict=True), lambda each: each[0])
        if any(edited.count(lead) != len(known.get(lead, ())) for lead in edited):
            raise InputError(
                f"It is not clear which name each {HIDDEN} in your edit stands for, so nothing was "
                f"saved. Keep each {HIDDEN} with the two words before it, or write it without."
            )
        in_order = (known[lead].pop(0)[1] for lead in edited)
        return _MARK.sub(lambda _: next(in_order), edit)

    def _is_hidden(self, found: re.Match[str], is_sql: bool) -> bool:
        name = found[0]
        if name in self._visible:
            return False
        # One that a text really holds stands for itself.
        if _MARK.fullmatch(name) or name.lower() in self._ids:
            return True
        written = self._part.findall(name.partition("://")[2] or name)
        parts = [self._spellings.get(part.lower(), part.lower()) for part in written]
        if len(parts) > 1:
            if self._shown.pairs.issuperset(pairwise(parts)):
                return any(".".join(parts[:n]) in self._ids for n in (3, 4))
            if not self._pairs.isdisjoint(pairwise(parts)):
                return True
        if is_sql and parts[-1] in self._shown.columns:
            parts.pop()
        is_quoted = found.string[found.start() - 1 : found.start()] in ('"', "`")
        is_code = is_sql or is_quoted or len(written) > 1
        return any(
            part in self._words
            or (part in self._columns and _is_a_name(spelling, is_code))
            or (part not in self._known and not self._tables.isdisjoint(_runs_within(part)))
            for part, spelling in zip(parts, written, strict=False)
        )


def refuse_marks(text: str | None) -> None:
    """For what has no original from which a name could be put back."""
    if text and _MARK.search(text):
        raise InputError(
            f"{HIDDEN} stands for a name that you may not see, so nothing was saved. "
            "Write the text without it."
        )


def _is_a_name(word: str, is_code: bool) -> bool:
    is_prose = bool(_PLAIN.fullmatch(word)) and not _NOT_PROSE.search(word)
    return bool(_PLAIN.search(word)) and (is_code or not is_prose)


def _runs_within(word: str) -> Iterator[str]:
    """A name can be part of another, as in `__dbt__cte__salaries` or `salaries_backup`."""
    pieces = word.split("_")[:20]
    for start in range(len(pieces)):
        yield from ("_".join(pieces[start : end + 1]) for end in range(start, len(pieces)))


def _leads(text: str) -> list[str]:
    """For each mark, the last two words before it, within its sentence and since the last mark."""
    before = (re.split(r"[.!?]\s|\n", each)[-1] for each in _MARK.split(text)[:-1])
    return [" ".join(each.lower().split()[-2:]) for each in before]


def _feeding(index: Index, visible: set[str]) -> Iterator[str]:
    """The hidden columns that have a part in the values or the rows of what is visible."""
    graph = index.graph
    queue = [id for id in visible if id in graph.columns or graph.tables[id].kind != Kind.TEST]
    seen = set(queue)
    for id in queue:
        inputs = [edge.from_id for edge in index.edges_into(id)] + index.inputs_of(id)
        queue += (new := [each for each in dict.fromkeys(inputs) if each not in seen])
        seen.update(new)
    return (id for id in seen - visible if id in graph.columns)
