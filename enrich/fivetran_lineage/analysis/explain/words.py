"""What a statement does, in words, and what could go wrong with it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from sqlglot import exp

from fivetran_lineage.graph.ids import split_column_id
from fivetran_lineage.graph.roles import Role
from fivetran_lineage.io.wording import in_words
from fivetran_lineage.sql.inspection.qualified import Uninspectable, qualified
from fivetran_lineage.sql.inspection.retyping import Retyped, retype
from fivetran_lineage.sql.inspection.risks import Risk, risks
from fivetran_lineage.sql.results import Statement
from fivetran_lineage.sql.schema import Lookup, TableSchema

_ROW_PHRASES = {
    Role.JOIN: "It joins them on",
    Role.FILTER: "It keeps the rows where",
    Role.GROUP_BY: "It groups the rows by",
    Role.SORT: "It takes the first rows by",
}


@dataclass
class Explanation:
    statement: Statement
    summary: str
    #: None if the statement is of a kind, or a size, that is not checked.
    risks: list[Risk] | None = None
    #: What the new types do, if any were given and it is checked.
    retyped: Retyped | None = None


def explanation(
    statement: Statement, tree: exp.Expr | None, dialect: str, lookup: Lookup, types: dict[str, str]
) -> Explanation:
    """`types` has new types, by column id."""
    found = Explanation(statement, _summary(statement))

    def with_named(id: str) -> TableSchema:
        named = (name for table, name in map(split_column_id, statement.named) if table == id)
        return lookup(id) or TableSchema(id, tuple(named))

    if query_tree := _query_in(tree):
        with suppress(Uninspectable):
            query = qualified(query_tree, dialect, with_named)
            found.risks = risks(query)
            if types:
                found.retyped = retype(query, {split_column_id(c): t for c, t in types.items()})
    return found


def _query_in(tree: exp.Expr | None) -> exp.Expr | None:
    if not isinstance(tree, exp.Create | exp.Insert):
        return tree if isinstance(tree, exp.Query) else None
    if not isinstance(tree.expression, exp.Query):
        return None
    query = tree.expression.unnest().copy()
    if ctes := tree.args.get("with_"):  # As in WITH … INSERT.
        query.set("with_", query.args.get("with_") or ctes.copy())
    return query


def _summary(statement: Statement) -> str:
    tables = _listed(table.rpartition(".")[2] for table in statement.tables)
    if not tables and not statement.columns:
        return "It could not be traced."
    verb = f"It writes {statement.target} from" if statement.target else "It reads"
    sentences = [f"{verb} {tables or 'no table'}."]
    for role, phrase in _ROW_PHRASES.items():
        if listed := _listed(s.expression for s in statement.table_sources if s.role == role):
            sentences.append(f"{phrase} {listed}.")
    computed = _listed(
        f"{column.name.lower()} as {expression}"
        for column in statement.columns
        if (expression := next((s.expression for s in column.sources if s.expression), None))
    )
    return " ".join([*sentences, *([f"It computes {computed}."] if computed else [])])


def _listed(items: Iterable[str]) -> str:
    unique = list(dict.fromkeys(filter(None, items)))
    return in_words(unique[:8] + [f"{len(unique) - 8} more"] * (len(unique) > 8))
