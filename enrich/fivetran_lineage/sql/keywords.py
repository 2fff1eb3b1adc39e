"""The words that sqlglot takes for columns, though they are functions without brackets."""

from sqlglot import exp

from fivetran_lineage.sql.scope import Scope
from fivetran_lineage.sql.vocabulary import BARE_FUNCTIONS


def is_bare_function(node: exp.Expr, scope: Scope) -> bool:
    """A name in quotes or after a table's is a column, whatever it spells."""
    this, context = node.this, scope.context
    if type(this) is not exp.Identifier or this.quoted or node.args.get("table"):
        return False
    word = this.name.lower()
    if word in context.rules.keywords:
        return True
    if word == "user" and context.rules.name in ("duckdb", "databricks"):
        # Here a column wins, and an unknown table may well have one of this name.
        return not any(each.star().rests for each in scope.outwards()) and not scope.knows(word)
    is_variable = word in context.namespace.variables
    return word in BARE_FUNCTIONS and not is_variable and not scope.knows(word)
