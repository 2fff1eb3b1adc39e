"""Functions that move rows between tables, though a plain SELECT calls them."""

import re
from collections.abc import Iterator

from sqlglot import exp

from fivetran_lineage.sql.limits import UntraceableError
from fivetran_lineage.sql.namespace import Ledger
from fivetran_lineage.sql.scope import Scope
from fivetran_lineage.sql.writes import Write

_SWAP = "swap_partitions_between_tables"
#: Vertica's, with the place of the target among the arguments. The source is the first.
_TARGETS = {_SWAP: 3, "copy_partitions_to_table": 3, "move_partitions_to_table": 3, "copy_table": 1}
#: These run SQL that is only a string to us.
_RUNNERS = ("dblink_exec", "dblink_send_query")
_NAME = re.compile(r'(?:[\w$]+|"[^"]+")(?:\.(?:[\w$]+|"[^"]+")){0,2}')


def moving_calls(node: exp.Expr) -> list[exp.Anonymous]:
    if not isinstance(node, exp.Select):
        return []
    items = [item.unalias() for item in node.expressions]
    # Searching every query's whole select list would slow them all.
    found = items if node.args.get("from_") else (n for item in items for n in item.walk())
    calls = (each for each in found if isinstance(each, exp.Anonymous))
    return [call for call in calls if call.name.lower() in (*_TARGETS, *_RUNNERS)]


def moves(call: exp.Anonymous, scope: Scope) -> Iterator[Write]:
    """Both tables must have the same columns, so either's list will do."""
    name, context = call.name.lower(), scope.context
    if name in _RUNNERS:
        raise UntraceableError(f"not traced: {name}() may move data")
    source, target = (_table(call, place) for place in (0, _TARGETS[name]))
    pairs = [(target, source), (source, target)] if name == _SWAP else [(source, target)]
    # A swap reads both tables before it writes either.
    writes = []
    for origin, destination in pairs:
        context.ledger = Ledger()
        write = Write(destination, scope)
        columns, rows = context.namespace.read(Write(origin, scope).path, context.ledger)
        write.put_by_name(columns, only_known=True)
        write.rows.inputs.append(rows)
        writes.append((write, context.ledger))
    for write, ledger in writes:
        context.ledger = ledger
        yield write


def _table(call: exp.Anonymous, place: int) -> exp.Table:
    for argument in call.expressions[place : place + 1]:
        if argument.is_string and _NAME.fullmatch(argument.name):
            return exp.Table(this=argument.copy())
    raise UntraceableError(
        f"not traced: {call.name.lower()}() moves rows between tables whose names are not known"
    )
