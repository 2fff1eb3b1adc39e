"""What a hover says."""

from collections.abc import Callable, Iterator
from functools import partial

from fivetran_lineage.editor.knowledge import Knowledge
from fivetran_lineage.editor.places import Subject
from fivetran_lineage.graph.model import Kind, Status
from fivetran_lineage.graph.roles import COLUMN_ROLES, VALUE_ROLES, Role
from fivetran_lineage.graph.walk import walk
from fivetran_lineage.io import markdown

_MOST_SOURCES, _MOST_CANDIDATES = 8, 5


class Cards:
    def __init__(self, known: Knowledge, as_markdown: bool) -> None:
        self._known, self._index = known, known.index
        self._text: Callable[[str], str] = markdown.text if as_markdown else str
        self._bold = "**" * as_markdown

    def of(self, subjects: list[Subject], is_edited: bool) -> str:
        lines = ["This name may stand for any of these."] * (len(subjects) > 1)
        for subject in subjects[:_MOST_CANDIDATES]:
            lines += self._card(subject)
        if more := subjects[_MOST_CANDIDATES:]:
            lines.append(f"It may also stand for {len(more)} more.")
        if is_edited:
            lines.append("This file has changed since its lineage was compiled.")
        if not self._known.has_store:
            lines.append("No store was read, so Fivetran's fields and stewards' marks are missing.")
        return "\n\n".join(lines)

    def _card(self, subject: Subject) -> Iterator[str]:
        if id := subject.column:
            yield f"{self._bold}{self._name(id)}{self._bold}"
            if id in self._known.lost:
                yield "The SQL of its table does not produce this column."
                return
            yield self._description(id) or "It has no description."
            yield from self._facts([id], False)
            if subject.becomes:
                own = self._own_description(subject.becomes)
                yield f"It becomes {self._name(subject.becomes)}" + (f": {own}" if own else ".")
        elif subject.formula:
            ids = sorted(filter(None, subject.inputs))
            origin = f" from {self._list(ids)}" if ids else ""
            yield f"It is computed within this model{origin}."
            yield from self._facts(ids, True) if ids else ()
            if None in subject.inputs:
                yield "It may read other columns, which are not known."
        else:
            yield "The last compile does not show which column this is."

    def _facts(self, ids: list[str], are_inputs: bool) -> Iterator[str]:
        index, columns = self._index, self._index.graph.columns
        # A CASE of constants takes no value from the columns that decide it.
        for roles in (VALUE_ROLES, COLUMN_ROLES):
            reached = walk(ids, partial(self._inputs, roles=roles))
            if ends := [id for id in reached if id in columns and self._is_source(id)]:
                break
        tables = dict.fromkeys(index.table_id_of(id) for id in reached)
        gaps = [gap for id in (*reached, *tables) for gap in index.gaps_of(id)]
        if ends:
            label = "Source" if roles == VALUE_ROLES else "Decided by the source"
            yield f"{label} field{'s' * bool(ends[1:])}: {self._list(ends)}"
        elif not gaps:
            yield "Source field: none, since it reads no column's value."
        if gaps:
            yield f"Not traced at {self._name(gaps[0].subject_id)}: {self._text(gaps[0].reason)}"
        found = (self._known.pii.get(id) for id in ids)
        classes = sorted({f"{pii.pii_class} ({pii.pii_handling})" for pii in found if pii})
        none = "not known" if gaps else "none found"
        yield f"PII class{' of its inputs' * are_inputs}: {self._text(', '.join(classes) or none)}"

    def _is_source(self, id: str) -> bool:
        column = self._index.graph.columns[id]
        is_outside = self._index.graph.tables[column.table_id].kind == Kind.UPSTREAM
        is_origin = column.status == Status.ORIGIN or is_outside
        return is_origin and not self._inputs(id, VALUE_ROLES)

    def _inputs(self, id: str, roles: frozenset[Role]) -> list[str]:
        return [edge.from_id for edge in self._index.edges_into(id) if edge.role in roles]

    def _description(self, id: str) -> str | None:
        """A plain copy that has none shows that of the column that it copies."""

        def copied(id: str) -> list[str]:
            edges = [edge for edge in self._index.edges_into(id) if edge.role in COLUMN_ROLES]
            return [edges[0].from_id] if [edge.role for edge in edges] == [Role.IDENTITY] else []

        for each in walk([id], copied):
            if text := self._own_description(each):
                return text if each == id else f"{text} (from {self._name(each)})"
        return None

    def _own_description(self, id: str) -> str:
        column = self._index.graph.columns.get(id)
        return self._text((column and column.description) or self._known.texts.get(id, ""))

    def _name(self, id: str) -> str:
        return self._text(self._known.name_of(id))

    def _list(self, ids: list[str]) -> str:
        rest = len(ids) - _MOST_SOURCES
        return ", ".join(map(self._name, ids[:_MOST_SOURCES])) + f" and {rest} more" * (rest > 0)
