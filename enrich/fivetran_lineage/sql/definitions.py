"""CREATE, ALTER, DROP and TRUNCATE: the statements that change which tables there are."""

from sqlglot import exp

from fivetran_lineage.graph.ids import id_part
from fivetran_lineage.sql import functions
from fivetran_lineage.sql.context import Context
from fivetran_lineage.sql.limits import UntraceableError
from fivetran_lineage.sql.namespace import Ledger, Temporary, table_columns
from fivetran_lineage.sql.queries import define_ctes
from fivetran_lineage.sql.renaming import renamed, without_repeats
from fivetran_lineage.sql.report import report
from fivetran_lineage.sql.results import Statement
from fivetran_lineage.sql.schema import TableSchema
from fivetran_lineage.sql.scope import Scope
from fivetran_lineage.sql.values import (
    CONSTANT,
    Columns,
    Field,
    Relation,
    Rows,
    Value,
    either,
    input_value,
    side_by_side,
    unknown_columns,
    untraced,
)
from fivetran_lineage.sql.writes import filled_path, target_path


def define(path: list[str], relation: Relation, temporary: bool, context: Context) -> Statement:
    """Makes a table known to the rest of the script, and reports how it was filled."""
    namespace = context.namespace
    relation = Relation(without_repeats(relation.columns, context), relation.rows)
    own_schema = len(path) > 1 and path[0].lower() == namespace.rules.temporary_schema
    if temporary or own_schema or path[-1].startswith("#"):
        key = namespace.temporary_key(path, is_new=True)
        namespace.temporaries[key] = Temporary(relation, context.ledger)
        return report(relation, context, namespace.id_of(path), temporary=True)
    return report(relation, context, _remember(path, relation.columns, context))


def _remember(path: list[str], columns: Columns, context: Context) -> str:
    namespace = context.namespace
    names = tuple(field.name for field in columns.fields)
    types = tuple(field.value.type for field in columns.fields)
    table = TableSchema(namespace.find(path).id, names, not columns.rests, types)
    namespace.made[namespace.id_of(path)] = table
    return table.id


def unlisted(columns: Columns, name: str) -> Value:
    """The value of a column that a temporary table has, but not among its known ones."""
    values = [rest.value for rest in columns.rests]
    tables = [rest.table for rest in columns.rests if rest.table]
    if len(tables) == 1:
        values.append(input_value(f"{tables[0]}.{id_part(name)}"))
    elif tables:
        values.append(untraced(f"column {name} could come from {' or '.join(tables)}"))
    return either(values or [CONSTANT])


def create(node: exp.Create, scope: Scope) -> list[Statement]:
    context, kind = scope.context, node.text("kind").upper()
    if kind not in ("TABLE", "VIEW"):
        if kind in ("TASK", "PIPE", "TRIGGER") or node.args.get("clone"):
            raise UntraceableError(f"not traced: this CREATE {kind} statement may move data")
        if kind in ("FUNCTION", "MACRO"):
            functions.define(node, context)
        return []
    path = target_path(node.this, scope)
    properties = node.args["properties"].expressions if node.args.get("properties") else []
    temporary = any(
        isinstance(p, (exp.TemporaryProperty, exp.VolatileProperty)) for p in properties
    )
    temporaries, key = context.namespace.temporaries, context.namespace.temporary_key(path, True)
    if node.args.get("exists") and temporary and key in temporaries:
        return []
    if node.expression is None and not node.args.get("clone"):
        if node.args.get("exists") and not temporary and context.namespace.find(path).complete:
            return []
        columns = _declared([*_listed(node), *properties], scope)
        if kind == "VIEW":
            columns = _from_outside(path[-1], columns)
        define(path, Relation(columns, Rows()), temporary, context)
        return []
    statement = define(filled_path(node.this, scope), _queried(node, scope), temporary, context)
    if kind == "VIEW" and statement.temporary:
        temporaries[key] = temporaries[key]._replace(view=node)
    return [statement]


def _from_outside(name: str, columns: Columns) -> Columns:
    """A view with no query is Spark's `USING csv OPTIONS (...)`."""
    doubt = untraced(f"{name} reads a file or another system, which is not a table")
    fields = [field._replace(value=doubt) for field in columns.fields]
    return Columns(fields) if fields else unknown_columns(name, doubt)


def _listed(node: exp.Create) -> list[exp.Expr]:
    return node.this.expressions if isinstance(node.this, exp.Schema) else []


def _queried(node: exp.Create, scope: Scope) -> Relation:
    context = scope.context
    define_ctes(node, scope)
    query = node.args["clone"].this if node.args.get("clone") else node.expression
    columns, rows = context.query(query, scope.sibling())
    listed = [c for c in _listed(node) if isinstance(c, (exp.Identifier, exp.ColumnDef))]
    return Relation(renamed(columns, list(map(context.name, listed)), context), rows)


def refill(key: str, contents: Temporary, context: Context) -> None:
    """Changes what a temporary table holds, and with it what the views of it show."""
    temporaries = context.namespace.temporaries
    old, own = temporaries[key].ledger, context.ledger
    temporaries[key] = contents
    for name, (_, ledger, view) in list(temporaries.items()):
        if view is not None and old in ledger.walk():
            context.ledger = Ledger()
            columns, rows = _queried(view, Scope(context, None, {}))
            relation = Relation(without_repeats(columns, context), rows)
            temporaries[name] = Temporary(relation, context.ledger, view)
    context.ledger = own


def emptied(table: Temporary) -> Temporary:
    return Temporary(Relation(_emptied(table.relation.columns), Rows()), Ledger())


def _declared(items: list[exp.Expr], scope: Scope) -> Columns:
    """The columns of a table that is created empty."""
    context = scope.context
    parts = []
    for item in items:
        if isinstance(item, (exp.Identifier, exp.ColumnDef)):
            parts.append(Columns([Field(context.name(item), CONSTANT)]))
        elif isinstance(item, exp.LikeProperty):
            parts.append(_emptied(_columns_of(target_path(item.this, scope), context)))
    return side_by_side(parts)


def _columns_of(path: list[str], context: Context) -> Columns:
    temporary = context.namespace.temporaries.get(context.namespace.temporary_key(path))
    return temporary.relation.columns if temporary else table_columns(context.namespace.find(path))


def _emptied(columns: Columns) -> Columns:
    rests = tuple(rest._replace(table=None, value=CONSTANT) for rest in columns.rests)
    return Columns([Field(f.name, CONSTANT) for f in columns.fields], rests, columns.placed)


def cache(node: exp.Cache, scope: Scope) -> list[Statement]:
    if not node.expression:
        return []
    relation = scope.context.query(node.expression, scope)
    return [define(target_path(node.this, scope), relation, True, scope.context)]


def drop(node: exp.Drop, scope: Scope) -> None:
    namespace = scope.context.namespace
    if node.text("kind").upper() in ("TABLE", "VIEW"):
        for table in node.args.get("tables") or [node.this]:
            path = namespace.path(table)
            if path and not namespace.temporaries.pop(namespace.temporary_key(path), None):
                namespace.made.pop(namespace.id_of(path), None)


def truncate(node: exp.TruncateTable, scope: Scope) -> None:
    namespace = scope.context.namespace
    for table in node.expressions:
        key = namespace.temporary_key(target_path(table, scope))
        if key in namespace.temporaries:
            refill(key, emptied(namespace.temporaries[key]), scope.context)


def alter(node: exp.Alter, scope: Scope) -> list[Statement]:
    if node.text("kind").upper() not in ("TABLE", "VIEW"):
        return []
    context, path = scope.context, target_path(node.this, scope)
    statements = []
    for action in node.args.get("actions") or ():
        if isinstance(action, exp.Query):
            statements.append(define(path, context.query(action, scope.sibling()), False, context))
        elif isinstance(action, exp.AlterRename):
            statements.append(_rename(path, target_path(action.this, scope), context))
        elif isinstance(action, exp.SwapTable):
            statements += _swap(path, target_path(action.this, scope), context)
        elif isinstance(action, exp.ReplacePartition):
            raise UntraceableError("not traced: this ALTER statement may move data")
        else:
            _alter_columns(path, action, context)
    return statements


def _rename(old: list[str], new: list[str], context: Context) -> Statement:
    namespace = context.namespace
    relation = namespace.read(old, context.ledger)
    temporary = namespace.temporaries.pop(namespace.temporary_key(old), None) is not None
    # Snowflake alone puts an unqualified new name in the current schema.
    if len(new) == 1 and namespace.rules.name != "snowflake":
        new = [*old[:-1], *new]
    return define(new, relation, temporary, context)


def _swap(one: list[str], other: list[str], context: Context) -> list[Statement]:
    moves = []
    for source, target in ((other, one), (one, other)):
        context.ledger = Ledger()
        moves.append((target, context.namespace.read(source, context.ledger), context.ledger))
    statements = []
    for target, relation, ledger in moves:
        context.ledger = ledger
        temporary = context.namespace.temporary_key(target) in context.namespace.temporaries
        statements.append(define(target, relation, temporary, context))
    return statements


def _alter_columns(path: list[str], action: exp.Expr, context: Context) -> None:
    columns = _columns_of(path, context)
    if isinstance(action, (exp.ColumnDef, exp.Schema)):
        added = action.expressions if isinstance(action, exp.Schema) else [action]
        new = [context.name(c) for c in added if c.name.lower() not in columns.index()]
        fields = columns.fields + [Field(name, CONSTANT) for name in new]
    elif isinstance(action, exp.RenameColumn):
        old, name = context.name(action.this), context.name(action.args["to"])
        found = context.find(columns, old)
        fields = [f._replace(name=name) if f is found else f for f in columns.fields]
        if found and old.lower() not in columns.index():
            fields.append(found._replace(name=name))
    elif isinstance(action, exp.Drop) and action.text("kind").upper() == "COLUMN":
        dropped = {column.name.lower() for column in action.args.get("tables") or [action.this]}
        fields = [field for field in columns.fields if field.name.lower() not in dropped]
    else:
        return
    namespace, key = context.namespace, context.namespace.temporary_key(path)
    if key in namespace.temporaries:
        relation, ledger, _ = namespace.temporaries[key]
        altered = Relation(columns.with_fields(fields), relation.rows)
        namespace.temporaries[key] = Temporary(altered, ledger)
    else:
        _remember(path, columns.with_fields(fields), context)
