"""The entry point: a script's text in, the lineage of each statement out."""

import logging
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from sqlglot import exp
from sqlglot.tokenizer_core import Token

from fivetran_lineage.sql import functions, limits
from fivetran_lineage.sql.context import Context
from fivetran_lineage.sql.dialects import rules_for
from fivetran_lineage.sql.namespace import Ledger, Namespace, Temporary
from fivetran_lineage.sql.parsing import Script
from fivetran_lineage.sql.procedures import HEADER, UNCLOSED, Piece, masked, procedure_at
from fivetran_lineage.sql.queries import resolve_query
from fivetran_lineage.sql.report import refusal
from fivetran_lineage.sql.results import Statement
from fivetran_lineage.sql.schema import Lookup, TableSchema
from fivetran_lineage.sql.scope import Scope
from fivetran_lineage.sql.statements import keep_earlier, trace_statement
from fivetran_lineage.sql.values import CONSTANT, Relation, Rows, unknown_columns, untraced

# sqlglot's parser takes some thirty Python frames for each level of nesting.
_RECURSION_LIMIT = 60 * limits.MAX_NESTING
_FILLS_TABLE = re.compile(
    r"(?:create (?:or replace )?(?:local |global )?(temp\w* )?(?:table|view) (?:if not exists )?"
    r"|(?:insert|merge|copy) (?:overwrite )?(?:into )?|update )((?:[^ ]+ \. )*[^ ]+)",
    re.IGNORECASE,
)
_DEFINES_FUNCTION = re.compile(
    r"create (?:or replace )?(?:\w+ ){0,2}?(?:function|macro) (?:if not exists )?"
    r"(?:[^ ]+ \. )*([^ (]+)",
    re.IGNORECASE,
)

_Traced = tuple[Statement, exp.Expr | None]


def trace(
    sql: str,
    dialect: str,
    lookup: Lookup,
    *,
    database: str | None = None,
    schema: str | None = None,
    stand_ins: Mapping[str, TableSchema] | None = None,
) -> list[Statement]:
    """The lineage of each statement that yields or moves data, or that could not be traced.

    `database` and `schema` complete partly qualified names. `stand_ins` maps lower-case bare names
    to the tables that they stand for, whatever CTE has the name. Bad SQL gives gaps and never an
    exception; a dialect that sqlglot does not know is a ValueError.
    """
    namespace = Namespace(rules_for(dialect), lookup, database, schema, stand_ins or {})
    return [
        statement for statement, _ in trace_with_trees(sql, dialect, namespace, procedures=True)
    ]


def trace_with_trees(
    sql: str, dialect: str, namespace: Namespace, *, procedures: bool = False
) -> list[_Traced]:
    """Each statement's lineage, with its parse tree if it has one.

    Defining a procedure moves no data, so its body is traced only with `procedures`.
    """
    if len(sql) > limits.MAX_SCRIPT_CHARACTERS:
        reason = f"not traced: longer than {limits.MAX_SCRIPT_CHARACTERS:,} characters"
        return [(refusal(reason), None)]
    with quiet_and_deep():
        script = Script(sql, dialect)
        results, done, mask = [], 0, ""
        for tokens, codes in script.statements():
            if tokens[0].start < done:
                continue
            if HEADER.match(sql, tokens[0].start):
                mask = mask or masked(sql, dialect)
                pieces, done = procedure_at(sql, mask, tokens[0].start, dialect)
                pieces = [piece for piece in pieces if procedures or piece is UNCLOSED]
                results += _procedure(pieces, dialect, namespace)
            else:
                results += _trace(tokens, codes, script, namespace)
    return [*results, (refusal(script.fault), None)] if script.fault else results


def _procedure(pieces: list[Piece], dialect: str, outer: Namespace) -> list[_Traced]:
    namespace, has_branched = outer.for_procedure(), False
    results: list[_Traced] = []
    for sql, gap, variables in pieces:
        tables, values = dict(namespace.temporaries), dict(namespace.variables)
        for name in variables:
            namespace.variables[name.lower()] = (untraced(gap) if gap else CONSTANT, Ledger())
        traced: list[_Traced] = [(refusal(gap), None)] if gap else []
        traced += trace_with_trees(sql, dialect, namespace)
        results += traced
        has_branched |= any(tree is None for _, tree in traced)
        if has_branched:
            keep_earlier(namespace, tables, values)
    return results


def _trace(tokens: list[Token], codes: str, script: Script, namespace: Namespace) -> list[_Traced]:
    try:
        tree = script.parse(tokens, codes)
        context = Context(namespace, script.excerpts, resolve_query)
        statements = trace_statement(tree, Scope(context, None, {})) if tree else []
        if tree and any(
            (namespace.temporaries, namespace.variables, namespace.functions, namespace.last_query)
        ):
            namespace.earlier[id(tree)] = (tree, script.excerpts)
        return [(statement, tree) for statement in statements]
    except limits.UntraceableError as error:
        reason = str(error)
    except RecursionError:
        reason = "not traced: the statement is nested too deeply"
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        # sqlglot accepts much that is not SQL, and gives it trees of unforeseen shapes.
        reason = f"not traced: unexpected syntax ({type(error).__name__}: {error})"
    _spoil_temporary(tokens, reason, namespace)
    return [(refusal(reason), None)]


def _spoil_temporary(tokens: list[Token], reason: str, namespace: Namespace) -> None:
    """A temporary table that an untraced statement fills must not look traced to later ones."""
    start = " ".join(token.text for token in tokens[:16])
    if function := _DEFINES_FUNCTION.match(start):
        functions.spoil(function[1], reason, namespace)
    match = _FILLS_TABLE.match(start)
    path = namespace.spelled_path(exp.Literal.string(match[2])) if match else None
    if match and path and (match[1] or namespace.temporary_key(path) in namespace.temporaries):
        doubt = untraced(f"{path[-1]} was filled by a statement that has a gap ({reason})")
        relation = Relation(unknown_columns(path[-1], doubt), Rows())
        namespace.temporaries[namespace.temporary_key(path)] = Temporary(relation, Ledger())


@contextmanager
def quiet_and_deep() -> Iterator[None]:
    """Silences sqlglot's warnings, and makes room on the stack for the nesting that we allow."""
    logger = logging.getLogger("sqlglot")
    was_disabled, limit = logger.disabled, sys.getrecursionlimit()
    logger.disabled = True
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    try:
        yield
    finally:
        logger.disabled = was_disabled
        sys.setrecursionlimit(limit)
