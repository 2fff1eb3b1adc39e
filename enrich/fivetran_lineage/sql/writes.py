"""INSERT, UPDATE, MERGE and DELETE: which values go into which columns of a table."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from fivetran_lineage.graph.roles import Role
from fivetran_lineage.sql.expressions import value_of
from fivetran_lineage.sql.joins import FromClause
from fivetran_lineage.sql.limits import UntraceableError
from fivetran_lineage.sql.lookups import chosen_by, note_condition
from fivetran_lineage.sql.names import alias_of, dotted_path, unwrapped
from fivetran_lineage.sql.namespace import table_columns
from fivetran_lineage.sql.queries import define_ctes
from fivetran_lineage.sql.renaming import value_at
from fivetran_lineage.sql.scope import Scope
from fivetran_lineage.sql.selects import filter_by
from fivetran_lineage.sql.table_functions import is_default
from fivetran_lineage.sql.values import (
    CONSTANT,
    Columns,
    Field,
    Relation,
    Rest,
    Rows,
    Value,
    either,
    transformed,
)


def target_path(table: exp.Expr, scope: Scope) -> list[str]:
    table = table.this if isinstance(table, exp.Schema) else table
    path = scope.context.namespace.path(table)
    if not path:
        raise UntraceableError(
            "not traced: the target is not a table, or is named only at run time"
        )
    return path


def filled_path(table: exp.Expr, scope: Scope) -> list[str]:
    """A target that is given rows."""
    path, namespace = target_path(table, scope), scope.context.namespace
    if isinstance(table, exp.Directory):
        raise UntraceableError("not traced: it writes to a directory, which is not a table")
    # DuckDB reads files by name, and writes them only with COPY.
    if namespace.rules.name != "duckdb" and (file := namespace.file_at(path)):
        raise UntraceableError(f"not traced: it writes to the file {file}, which is not a table")
    return path


class Write:
    """The values that a statement puts into a table that already exists."""

    def __init__(self, table: exp.Expr, scope: Scope) -> None:
        namespace = scope.context.namespace
        self.context = scope.context
        self.path = filled_path(table, scope)
        temporary = namespace.temporaries.get(namespace.temporary_key(self.path))
        self.table = (
            temporary.relation.columns if temporary else table_columns(namespace.find(self.path))
        )
        self.rows = Rows()
        #: Whether what the written columns held before is gone.
        self.overwrites = False
        #: Whether all the rows that the table had are gone.
        self.empties = False
        self._values: dict[str, list[Value]] = {}
        self._rests: tuple[Rest, ...] = ()

    def relation(self) -> Relation:
        fields = [Field(name, either(values)) for name, values in self._values.items()]
        return Relation(Columns(fields, self._rests), self.rows)

    def put(self, name: str, value: Value) -> None:
        known = self.context.matching(self.table.index().get(name.lower(), []), name)
        if not known and not self.table.rests:
            self.context.gap(f"the target has no column {name}")
        self._values.setdefault(known[0].name if known else name, []).append(value)

    def put_by_name(self, source: Columns, only_known: bool = False) -> None:
        if only_known and not self.table.rests:
            for column in self.table.fields:
                field = self.context.find(source, column.name)
                if field:
                    self.put(column.name, self.context.use(field))
            return
        for field in source.fields:
            self.put(field.name, field.value)
        self._rests += source.rests

    def put_by_position(
        self, source: Columns, names: Sequence[str], skip: Sequence[str] = ()
    ) -> None:
        """Into the named columns or, with none named, into the table's own but for `skip`."""
        self.context.require_width(source, len(source.fields))
        if not names and self.table.rests:
            self._put_unplaced(source)
            return
        if not names:
            skipped = {name.lower() for name in skip}
            names = [field.name for field in self.table.fields if field.name.lower() not in skipped]
            names = names if source.is_open else names[: len(source.fields)]
        if len(source.fields) > len(names):
            self.context.gap(f"{len(source.fields)} values are written to {len(names)} columns")
        for index, name in enumerate(names):
            self.put(name, value_at(source, index, self.context))

    def _put_unplaced(self, source: Columns) -> None:
        """No column can be named, so each value gives an edge to the table."""
        table = self.context.namespace.id_of(self.path)
        doubt = self.context.gap(
            f"which column of {table} gets which value is not known: "
            "name the columns in the INSERT, or list the table's in a catalog or a schema"
        )
        for field in source.fields:
            self.rows.decide(field.value, Role.TRANSFORMATION, field.site)
        for rest in source.rests:
            self.rows.decide(rest.value, Role.TRANSFORMATION, None)
        self._rests += (Rest(table, value=doubt),)

    def assign(
        self, assignments: list[exp.Expr], scope: Scope, alias: str, where: exp.Expr | None = None
    ) -> None:
        for assignment in assignments:
            left, right = unwrapped(assignment.this), assignment.expression
            if not isinstance(left, exp.Tuple):
                self._assign_one(left, right, scope, alias, where)
                continue
            names = [self._assigned(column, alias)[0] for column in left.expressions]
            if isinstance(right, exp.Subquery):
                columns, rows = self.context.query(right, scope.inner())
                self.rows.inputs.append(rows)
            else:
                columns = _row(right.expressions, scope)
            self.put_by_position(columns, names)

    def _assign_one(
        self, left: exp.Expr, right: exp.Expr, scope: Scope, alias: str, where: exp.Expr | None
    ) -> None:
        value = CONSTANT if is_default(right) else value_of(right, scope, right)
        value = chosen_by(value, where, scope)
        name, *fields = self._assigned(left, alias)
        brackets = list(left.find_all(exp.Bracket))
        if fields or brackets:
            # Only a field or an element is set. The rest of the column stays.
            kept = scope.read((alias, name))[0]
            indexes = [value_of(index, scope) for b in brackets for index in b.expressions]
            value = transformed([value, kept, *indexes], right)
        self.put(name, value)

    def _assigned(self, node: exp.Expr, alias: str) -> list[str]:
        """The column in `SET t.column.field[1] = ...`, and the fields after it."""
        while node.find(exp.Bracket):
            node = node.this
        path = dotted_path(node, self.context) or [node.name]
        keys = [part.lower() for part in path]
        if alias.lower() in keys[:-1]:
            return path[keys.index(alias.lower()) + 1 :]
        # Where structs have fields, a qualifier that is not the target is a column.
        has_fields = self.context.rules.name not in ("snowflake", "redshift")
        is_column = keys[0] in self.table.index() or (has_fields and bool(self.table.rests))
        return path if is_column else path[-1:]


def _row(cells: list[exp.Expr], scope: Scope) -> Columns:
    return Columns([Field("", CONSTANT if is_default(c) else value_of(c, scope)) for c in cells])


def _alias(table: exp.Expr, write: Write) -> str:
    table = table.this if isinstance(table, exp.Schema) else table
    return (*alias_of(table, write.context)[0], write.path[-1])[0]


def _listed(target: exp.Expr, scope: Scope) -> list[str]:
    if isinstance(target, exp.Schema):
        return [scope.context.name(column) for column in target.expressions]
    return alias_of(target, scope.context)[1]


def insert(node: exp.Insert, scope: Scope) -> Iterator[Write]:
    define_ctes(node, scope)
    write = Write(node.this, scope)
    query = node.expression or node.args.get("source")
    columns = Columns([])
    if query:
        columns, rows = scope.context.query(query, scope.sibling())
        write.rows.inputs.append(rows)
    names = _listed(node.this, scope)
    partition = node.this.find(exp.Partition) or node.args.get("partition")
    keys = partition.expressions if partition else []
    write.empties = bool(node.args.get("overwrite")) and not keys
    fixed = [scope.context.name(key.this) for key in keys if isinstance(key, exp.EQ)]
    if node.args.get("by_name"):
        write.put_by_name(columns)
    else:
        write.put_by_position(columns, names, fixed)
    for name in fixed:
        write.put(name, CONSTANT)
    if node.args.get("conflict") or node.args.get("where"):
        _against_existing_rows(node, write, scope)
    yield write


def _against_existing_rows(node: exp.Insert, write: Write, scope: Scope) -> None:
    """ON CONFLICT, and Databricks' REPLACE WHERE."""
    alias = _alias(node.this, write)
    new = {field.name: field for field in write.relation().columns.fields}
    unwritten = [Field(f.name, CONSTANT) for f in write.table.fields if f.name not in new]
    excluded = Columns([*new.values(), *unwritten])
    scope.add(("excluded",), excluded)
    scope.parts.clear()
    existing = scope.context.namespace.read(write.path, scope.context.ledger)
    scope.add((alias,), existing.columns)
    write.rows.inputs += [scope.rows, existing.rows]
    filter_by(node.args.get("where"), "where", scope)
    conflict = node.args.get("conflict")
    if not conflict:
        return
    for key in conflict.args.get("conflict_keys") or ():
        key = key.this if isinstance(key, exp.Ordered) else key
        key = exp.Column(this=key.copy()) if isinstance(key, exp.Identifier) else key
        scope.rows.decide(value_of(key, scope), Role.JOIN, None)
        for column in key.find_all(exp.Column):
            for field in excluded.index().get(column.name.lower(), ()):
                scope.rows.decide(field.value, Role.JOIN, None)
    write.assign(conflict.expressions, scope, alias)
    filter_by(conflict.args.get("where"), "where", scope)


def insert_many(node: exp.MultitableInserts, scope: Scope) -> Iterator[Write]:
    """Snowflake's INSERT ALL and INSERT FIRST."""
    columns, rows = scope.context.query(node.args["source"], scope.sibling())
    scope.add((), columns)
    conditions: list[exp.Expr] = []
    for branch in node.expressions:
        write = Write(branch.this.this, scope)
        write.rows.inputs.append(rows)
        if branch.expression:
            conditions.append(branch.expression)
        # FIRST and ELSE take only the rows that the earlier conditions left.
        takes_leftovers = branch.args.get("else_") or node.text("kind").upper() == "FIRST"
        for condition in conditions if takes_leftovers else conditions[-1:]:
            write.rows.decide(value_of(condition, scope), Role.FILTER, condition)
        values = branch.this.expression
        source = _row(values.expressions[0].expressions, scope) if values else columns
        write.put_by_position(source, _listed(branch.this.this, scope))
        yield write


def _with_alias(target: exp.Expr, tables: list[exp.Expr]) -> exp.Expr | None:
    """T-SQL's `update a set ... from t a` writes to t."""
    if target.alias or target.args.get("db"):
        return None
    named = (each for each in tables if isinstance(each, exp.Table))
    return next((each for each in named if each.alias.lower() == target.name.lower()), None)


def update(node: exp.Update | exp.Delete, scope: Scope) -> Iterator[Write]:
    define_ctes(node, scope)
    target = node.this or node.args["tables"][0]
    tables = FromClause(scope)
    others = [node.args["from_"].this] if node.args.get("from_") else node.args.get("using") or []
    # Redshift lets FROM name the target again.
    repeated = [table for other in others for table in (other, *_joined(other))]
    aliased = _with_alias(target, repeated)
    target = aliased or target
    write = Write(target, scope)
    if not aliased and (target.alias or not any(_is_same_table(t, target) for t in repeated)):
        tables.read(target, [])
    for other in others:
        tables.read(other, [])
    tables.finish()
    note_condition(node.args.get("where"), scope)
    write.assign(node.expressions, scope, _alias(target, write), node.args.get("where"))
    filter_by(node.args.get("where"), "where", scope)
    for item in node.args["returning"].expressions if node.args.get("returning") else ():
        # It is written nowhere, but the statement does not bind without it.
        value_of(item, scope)
    is_always = not others and _is_always(node.args.get("where"))
    write.overwrites = is_always or (not others and _skips_only_nulls(node))
    write.empties = is_always and isinstance(node, exp.Delete)
    if not write.empties:
        write.rows.inputs.append(scope.rows)
    yield write


def _is_always(where: exp.Expr | None) -> bool:
    """BigQuery requires a WHERE, so its users write `WHERE true`."""
    return where is None or where.this == exp.true()


def _skips_only_nulls(node: exp.Expr) -> bool:
    """`SET a = md5(a) WHERE a IS NOT NULL` leaves no value of a as it was."""
    test = unwrapped(node.args["where"].this)
    is_negated = isinstance(test, exp.Not)
    test = unwrapped(test.this) if is_negated else test
    if not isinstance(test, exp.Is) or is_negated == bool(test.args.get("negate")):
        return False
    columns = [test.this, *(assignment.this for assignment in node.expressions)]
    return (
        isinstance(test.expression, exp.Null)
        and all(type(column) is exp.Column for column in columns)
        and len({column.name.lower() for column in columns}) == 1
    )


def _joined(table: exp.Expr) -> list[exp.Expr]:
    return [join.this for join in table.args.get("joins") or ()]


def _is_same_table(table: exp.Expr, target: exp.Expr) -> bool:
    if not isinstance(table, exp.Table) or table.alias:
        return False
    return all(table.text(key).lower() == target.text(key).lower() for key in ("this", "db"))


def merge(node: exp.Merge, scope: Scope) -> Iterator[Write]:
    define_ctes(node, scope)
    write = Write(node.this, scope)
    target, source = scope.sibling(), scope.sibling()
    FromClause(target).read(node.this, []).finish()
    FromClause(source).read(node.args["using"], []).finish()
    scope.parts = target.parts + source.parts
    for side in (target, source):
        for key, ranges in side.ranges.items():
            scope.ranges[key] = [*scope.ranges.get(key, ()), *ranges]
    write.rows.inputs += [target.rows, source.rows, scope.rows]
    if node.args.get("on"):
        note_condition(node.args["on"], scope)
        scope.rows.decide(value_of(node.args["on"], scope), Role.JOIN, node.args["on"])
    for key in node.args.get("using_cond") or ():
        for side in (target, source):
            scope.rows.decide(side.read_name(scope.context.name(key)), Role.JOIN, key)
    whens = node.args.get("whens")
    for when in whens.expressions if whens else ():
        side = scope if when.args.get("matched") else target if when.args.get("source") else source
        filter_by(when.args.get("condition"), "where", side)
        _merge_action(when.args["then"], write, side, source.star(), _alias(node.this, write))
    yield write


def _merge_action(
    action: exp.Expr, write: Write, scope: Scope, source: Columns, alias: str
) -> None:
    if not isinstance(action, (exp.Insert, exp.Update)):
        return
    filter_by(action.args.get("where"), "where", scope)
    listed = action.this.expressions if isinstance(action.this, exp.Tuple) else []
    items = action.args.get("expressions") or action.this
    items = items if isinstance(items, list) else [items] if items else []
    star = next((item for item in items if isinstance(item, exp.Star)), None)
    is_starred = star is not None
    if star is not None and star.args.get("except_"):
        left_out = {column.name.lower() for column in star.args["except_"]}
        kept = [field for field in source.fields if field.name.lower() not in left_out]
        source = source.with_fields(kept).hiding(left_out)
    is_by_name = any(
        isinstance(item, exp.Alias) and item.alias.lower() == "name" for item in listed
    )
    if is_by_name or (is_starred and scope.context.rules.name != "duckdb"):
        write.put_by_name(source, only_known=True)
    elif isinstance(action, exp.Update) and items and not is_starred:
        write.assign(items, scope, alias, action.parent and action.parent.args.get("condition"))
    else:
        names = [write.context.name(column) for column in listed]
        values = action.expression
        write.put_by_position(_row(values.expressions, scope) if values else source, names)
