"""What all the scopes of one statement share."""

from collections.abc import Callable
from typing import Any

from sqlglot import exp

from fivetran_lineage.graph.ids import id_part
from fivetran_lineage.sql import limits
from fivetran_lineage.sql.excerpts import Excerpts
from fivetran_lineage.sql.namespace import Function, Ledger, Namespace
from fivetran_lineage.sql.values import (
    CONSTANT,
    PASSED,
    Columns,
    Field,
    Relation,
    Rest,
    Value,
    derive,
    either,
    input_value,
    untraced,
)


class Context:
    def __init__(
        self,
        namespace: Namespace,
        excerpts: Excerpts,
        query: Callable[[exp.Expr, Any], Relation],
    ) -> None:
        self.namespace = namespace
        self.rules, self.name = namespace.rules, namespace.name
        self._excerpts = excerpts
        #: Resolves a subquery in a `Scope`. Passed in, as queries and expressions nest both ways.
        self.query = query
        self.ledger = Ledger()
        #: (table, lower-case column) that the statement has shown an unknown table to have.
        self.proven: set[tuple[str | None, str]] = set()
        #: The functions whose bodies are being read, with the values of their parameters.
        self.calls: list[tuple[Function, list[Value]]] = []
        self._steps = 0

    def excerpt(self, node: exp.Expr) -> str:
        """The select item or condition that a node is, as it was written."""
        return self._excerpts_of(node).text(node)

    def called_as(self, node: exp.Expr) -> str:
        """The name by which a function was called, in lower case, or nothing."""
        return self._excerpts_of(node).word(node)

    def _excerpts_of(self, node: exp.Expr) -> Excerpts:
        """A temporary table or a variable brings syntax from the text that filled it."""
        earlier = self.namespace.earlier
        found = earlier.get(id(node.root())) if earlier else None
        return found[1] if found else self._excerpts

    def gap(self, reason: str) -> Value:
        """An untraced value. The reason is reported even if the value reaches nothing."""
        self.ledger.faults.append(reason)
        return untraced(reason)

    def variable(self, name: str) -> Value:
        """A variable that the script has not set is a constant."""
        if name.lower() not in self.namespace.variables:
            return CONSTANT
        value, ledger = self.namespace.variables[name.lower()]
        self.ledger.reads.append(ledger)
        return value

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > limits.MAX_STEPS:
            raise limits.UntraceableError(
                f"not traced: the statement takes more than {limits.MAX_STEPS:,} steps"
            )

    def use(self, field: Field) -> Value:
        """Read a field by name."""
        if field.needs:
            self.ledger.named |= field.needs
        return field.value

    def supply(self, rest: Rest, name: str) -> Field:
        """The column of this name, now known to be among the unknown ones."""
        if rest.are_fields:
            return Field(name, derive([(rest.value, PASSED.into([name]))], None))
        if rest.table is None:
            return Field(name, rest.value)
        self.proven.add((rest.table, name.lower()))
        column = f"{rest.table}.{id_part(name)}"
        value = input_value(column)
        if rest.value is not CONSTANT:
            value = either([value, rest.value])
        return Field(name, value, frozenset((column,)))

    def require_width(self, columns: Columns, width: int) -> None:
        """Note that the statement binds only while there are this many columns."""
        if columns.is_open:
            return
        spare = len(columns.fields) - width
        for column, count in columns.needed():
            if count <= spare:
                break
            self.ledger.named.add(column)

    def matching(self, fields: list[Field], name: str) -> list[Field]:
        """Of fields that match a name but for case, those that the dialect would pick."""
        if len(fields) > 1 and self.rules.case_sensitive:
            return self.exactly(fields, name) or fields
        return fields

    def exactly(self, fields: list[Field], name: str) -> list[Field]:
        exact = [field for field in fields if field.name == name]
        if exact or name != self.rules.fold(name):
            return exact
        # A schema may spell an ordinary Snowflake name in lower case.
        return [field for field in fields if field.name == name.lower()]

    def find(self, columns: Columns, name: str) -> Field | None:
        """The one column of this name, a gap if there may be several, or None."""
        key = name.lower()
        fields = columns.index().get(key)
        if fields:
            return self.only(self.matching(fields, name), name)
        rests = [rest for rest in columns.rests if key not in rest.hidden]
        proven = [rest for rest in rests if (rest.table, key) in self.proven]
        return self.one_of(proven or rests, name) if rests else None

    def only(self, fields: list[Field], name: str) -> Field:
        first = fields[0]
        if len(fields) == 1 or all(field.value is first.value for field in fields):
            return first
        return Field(name, self.ambiguous(name, [candidate(field) for field in fields]))

    def one_of(self, rests: list[Rest], name: str) -> Field:
        if all(rest.table == rests[0].table and rest.value is rests[0].value for rest in rests):
            return self.supply(rests[0], name)
        return Field(name, self.ambiguous(name, [rest.label for rest in rests]))

    def ambiguous(self, name: str, candidates: list[str]) -> Value:
        listed = " or ".join(dict.fromkeys(candidates))
        return self.gap(f"column {name} is ambiguous: it could come from {listed}")


def candidate(field: Field) -> str:
    """How a message names a field."""
    return " and ".join(sorted({column for column, _ in field.value.edges})[:3]) or "a constant"
