"""What a query gives, and what it tells of the columns that it reads."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum
from functools import cache, partial
from typing import NamedTuple

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from fivetran_lineage.io.wording import in_words
from fivetran_lineage.sql.inspection.formulas import (
    KEPT,
    Composer,
    Form,
    Term,
    Value,
    all_of,
    is_address,
    length,
    literal_sql,
    marked,
    marks_in,
    relabelled,
)
from fivetran_lineage.sql.inspection.keys import aggregates, conjuncts, makes_rows
from fivetran_lineage.sql.inspection.qualified import (
    Qualified,
    Uninspectable,
    inspecting,
    scopes_of,
)
from fivetran_lineage.sql.recasts import without_recasts
from fivetran_lineage.sql.schema import TableSchema

_LONGEST_LABEL = 240
_LONGEST_CONDITION = 300
_MOST_CONDITIONS = _MOST_BRANCHES = 8
_MOST_KEYS = 5
#: Begins the condition that stands for those that are not told.
_FURTHER = "further conditions in "


class Rows(NamedTuple):
    #: What they come from, as in "orders joined with customers".
    label: str
    #: Each holds for all of them. None is from a table that they need not match.
    conditions: tuple[str, ...] = ()
    #: True if they are rows of one table, no more than filtered.
    is_plain: bool = True
    #: The names of the tables that each of them has a part of.
    tables: tuple[str, ...] = ()

    def in_words(self) -> str:
        return self.label + (f" where {' and '.join(self.conditions)}" if self.conditions else "")

    def within(self) -> str:
        where = " and ".join(sorted(self.conditions, key=_is_further))
        return f"{self.label} (where {where})" if where else self.label


def rows_of(table: str) -> Rows:
    return Rows(table, (), True, (table,))


class Relation(NamedTuple):
    #: By lower-case name, in order. Empty if they are not known.
    columns: Sequence[tuple[str, Value]]
    rows: Rows


class NoteKind(StrEnum):
    COMPARED = "compared_with"
    JOINED = "joined_to"
    #: Joined to a column that seems to identify a row, which it does not itself.
    POINTS = "joined_to_key"
    SUMMED = "summed_in"
    GROUPED = "grouped_by_in"


class Note(NamedTuple):
    column_id: str
    kind: str
    text: str


class Reader:
    def __init__(
        self, query: Qualified, model: str, of_table: Callable[[TableSchema], Relation | None]
    ) -> None:
        """It takes the `coalesce` that USING leaves out of the query's tree."""
        self._query, self._model, self._of_table = query, model, of_table
        self._known: dict[int, Relation] = {}
        self._opaque = Relation((), Rows(f"a step of {model}", (), False))
        self._further = f"{_FURTHER}{model} hold"
        self.notes: dict[Note, None] = {}
        inputs = filter(None, map(of_table, query.tables.values()))
        self._may_be_personal = any(v.is_personal for each in inputs for _, v in each.columns)
        with inspecting():
            if query.tree.find(exp.Connect, exp.MatchRecognize):
                raise Uninspectable("its rows come of a search")
            for scope in scopes_of(query.tree):
                self.relation = self._known[id(scope.expression)] = self._of_scope(scope)

    def _of_scope(self, scope: Scope) -> Relation:
        node = scope.expression
        if isinstance(node, exp.Select):
            found = self._of_select(scope, node)
        elif isinstance(node, exp.SetOperation) and not _is_recursive(node):
            found = self._of_set(node)
        else:
            return self._of_query(node.unnest()) if isinstance(node, exp.Subquery) else self._opaque
        if _is_limited(node):
            whole = [(name, value._replace(is_whole=False)) for name, value in found.columns]
            found = Relation(whole, self._with_more(found.rows))
        return _renamed(found, scope.outer_columns)

    def _of_query(self, node: exp.Expr) -> Relation:
        return self._known.get(id(node), self._opaque)

    def _with_more(self, rows: Rows) -> Rows:
        return self._rows(rows.label, [*rows.conditions, self._further], rows.tables)

    def _rows(
        self, label: str, conditions: Sequence[str], tables: Iterable[str], is_plain: bool = False
    ) -> Rows:
        told = [each for each in dict.fromkeys(conditions) if length(each) <= _LONGEST_CONDITION]
        is_cut = len(told[:_MOST_CONDITIONS]) < len(set(conditions))
        kept = dict.fromkeys([*told[:_MOST_CONDITIONS], *[self._further] * is_cut])
        names = tuple(sorted(set(tables)))
        if length(label) > _LONGEST_LABEL or not names:
            label = self._opaque.rows.label + f" (over {in_words(names)})" * (0 < len(names) < 4)
        in_order = tuple(sorted(kept, key=_is_further))
        return Rows(label, in_order, is_plain, names)

    def _of_set(self, node: exp.SetOperation) -> Relation:
        left, right = (self._of_query(side.unnest()) for side in (node.left, node.right))
        is_wrapped = any(
            isinstance(s, exp.Subquery) and _is_limited(s) for s in (node.left, node.right)
        )
        if node.args.get("by_name") or len(left.columns) != len(right.columns) or is_wrapped:
            return self._opaque
        if not isinstance(node, exp.Union):
            columns = [(name, value._replace(is_whole=False)) for name, value in left.columns]
            return Relation(columns, self._with_more(left.rows))
        shared = [each for each in left.rows.conditions if each in right.rows.conditions]
        own = (
            rows._replace(conditions=tuple(c for c in rows.conditions if c not in shared)).within()
            for rows in (left.rows, right.rows)
        )
        label = " plus ".join(dict.fromkeys(own))
        label = f"({label}) without duplicates" if node.args.get("distinct") else label
        columns = [
            (name, self._either(name, (one, left.rows), (other, right.rows)))
            for (name, one), (_, other) in zip(left.columns, right.columns, strict=True)
        ]
        return Relation(columns, self._rows(label, shared, (*left.rows.tables, *right.rows.tables)))

    def _either(self, name: str, *branches: tuple[Value, Rows]) -> Value:
        (one, _), (other, _) = branches
        is_one_field = bool(one.roots) and one.root_name == other.root_name
        steps = tuple(dict.fromkeys([*one.steps, *other.steps]))
        is_clear = len({step.name for step in steps}) == len(steps) <= _MOST_BRANCHES
        terms = tuple(
            dict.fromkeys(
                term._replace(over=term.over or f"for the rows from {rows.in_words()}")
                for value, rows in branches
                for term in value.terms
            )
        )
        alike = {tuple(_bare(term) for term in value.terms) for value in (one, other)}
        is_plain = not steps and not any(term.over for term in one.terms)
        if len(alike) == 1 and (one.terms == other.terms or is_plain):
            terms = one.terms if one.terms == other.terms else alike.pop()
        is_cut = not is_clear or len(terms) > _MOST_BRANCHES
        return Value(
            terms[:_MOST_BRANCHES],
            max(one.form, other.form) if _is_set(one) and _is_set(other) else _form_of(one, other),
            steps if is_clear else (),
            one.rest_in or other.rest_in or (self._model if is_cut else ""),
            all_of([one.outcomes, other.outcomes]),
            one.is_personal or other.is_personal,
            tuple(sorted({*one.roots, *other.roots})) if is_one_field else (),
            one.root_name if is_one_field else "",
            is_one_field and one.is_whole and other.is_whole,
            is_one_field and one.is_key and other.is_key,
            len(terms) == 1 and one.may_expand and other.may_expand,
            one.name if one.name == other.name else _shared_name(one, other, name),
        )

    def _of_select(self, scope: Scope, node: exp.Select) -> Relation:
        joins: list[exp.Join] = node.args.get("joins") or []
        items = [each.this for each in (node.args.get("from_"), *joins) if each]
        optional = _optional(items, joins)
        _unfold_using(node, joins, optional)
        sources = self._sources(scope, items, optional)
        columns = {alias: _by_name(each.columns) for alias, each in sources.items()}
        names = {item.alias_or_name: _source_name(item) for item in items}

        @cache
        def of_column(alias: str, name: str) -> tuple[Value, str]:
            is_twice = list(names.values()).count(cte := names.get(alias, "")) > 1 and cte
            label = marked(KEPT + alias.lower() if is_twice else cte or alias.lower(), name)
            if not (value := columns.get(alias, {}).get(name)):
                unknown = Value((Term(marked("", name)),), rest_in=self._model)
                return unknown._replace(is_personal=self._may_be_personal), label
            return (_if_matched(value, sources[alias].rows) if alias in optional else value), label

        def resolve(each: exp.Expr) -> tuple[Value, str]:
            if isinstance(each, exp.Column):
                return of_column(each.table, each.name.lower())
            return self._of_subquery(each), ""

        composer = Composer(self._model, self._query.dialect, resolve)
        self._note(node, joins, resolve)
        read = self._read(node, items, sources, optional, composer)
        is_grouped = bool(node.args.get("group")) or any(map(aggregates, node.selects))
        keys = self._group_keys(node, composer)
        groups = read
        if is_grouped:
            label = (
                f"the groups by {keys} of {read.label}" if keys else f"the total of {read.label}"
            )
            groups = self._rows(
                label, [*read[1], *self._tests(node.args.get("having"), composer)], read.tables
            )
        is_whole = not any(node.args.get(key) for key in ("where", "having", "qualify"))
        is_whole &= all(join.side for join in joins) and not any(map(_is_limited, items))
        rows = self._selected(node, groups, composer)
        is_whole &= self._further not in rows.conditions and not any(
            j.kind in _TESTS for j in joins
        )
        is_whole &= not node.args.get("laterals") and not any(map(makes_rows, node.selects))
        # The arithmetic that generates a series, such as a spine of dates, explains nothing.
        is_made_up = bool(items) and not any(each.rows.tables for each in sources.values())
        if is_made_up and rows.conditions:
            rows = rows._replace(conditions=(self._further,))
        outputs, has_subtotals = [], _has_subtotals(node)
        for item in node.selects:
            inner, over = item.unalias(), ""
            # A window sees only the groups that HAVING keeps, even if it holds an aggregate.
            if type(inner) is not exp.Column and any(
                isinstance(each, exp.Window) for each in _own_nodes(inner)
            ):
                over = f"over the rows from {groups.in_words()}"
            elif is_grouped and _is_aggregate(inner, node):
                over = f"over the rows from {read.in_words()}" + f", for each {keys}" * bool(keys)
            value = composer.compose(inner, over)
            if has_subtotals and not over and value.form != Form.COPY and inner.find(exp.Column):
                # A key is null in the rows of the subtotals.
                value = value._replace(form=Form.COMPUTED, rest_in=self._model, may_expand=False)
            value = value._replace(is_whole=False) if value.is_whole and not is_whole else value
            if is_made_up and value.form == Form.COMPUTED:
                value = value._replace(rest_in=self._model, may_expand=False)
            outputs.append((item.alias_or_name.lower(), value))
        return Relation(() if any(item.is_star for item in node.selects) else outputs, rows)

    def _sources(
        self, scope: Scope, items: Sequence[exp.Expr], optional: set[str]
    ) -> dict[str, Relation]:
        """A table that is read twice goes by its aliases, but for what only looks it up again."""
        found = {item.alias_or_name: self._of_source(scope, item) for item in items}
        marks = {alias: _tables_marked(each) for alias, each in found.items() if len(found) > 1}
        for alias, own in marks.items():
            rivals = (
                tables
                for other, tables in marks.items()
                if other != alias and (alias in optional or other not in optional)
            )
            if again := own & set[str]().union(*rivals):
                found[alias] = _relabelled(found[alias], dict.fromkeys(again, KEPT + alias.lower()))
        return found

    def _of_source(self, scope: Scope, item: exp.Expr) -> Relation:
        source, found = scope.sources.get(item.alias_or_name), None
        if item.args.get("pivots") or item.args.get("joins") or item.args.get("when"):
            return self._opaque
        if isinstance(source, Scope):
            found = self._of_query(source.expression)
        elif isinstance(source, exp.Table) and (table := self._query.table_of(source)):
            found = self._of_table(table) or Relation((), rows_of(table.id.rpartition(".")[2]))
        found = found or self._opaque
        if _is_limited(item):
            found = found._replace(rows=self._with_more(found.rows))
        return _renamed(found, item.alias_column_names) if isinstance(item, exp.Table) else found

    def _of_subquery(self, node: exp.Expr) -> Value:
        inner = self._of_query(node.unnest())
        values = [value for _, value in inner.columns]
        shown = "…"
        if len(values) == 1 and len(values[0].terms) == 1 and not values[0].steps:
            shown = values[0].terms[0].sql
        is_personal = not values or any(value.is_personal for value in values)
        if not values or values[0].outcomes:  # Literals, which may be compared with personal data.
            shown = "…"
        sql = f"select {shown} from {inner.rows.in_words()}"
        is_told = shown != "…" and not values[0].rest_in and inner.rows.is_plain
        is_bracketed = isinstance(node, exp.Subquery)
        for text in (sql, f"select … from {inner.rows.label}", "select …"):
            if length(text) < 150:
                break
        term = Term(f"({text})" if is_bracketed else text)
        rest_in = "" if is_told and text == sql else self._model
        return Value(
            (term,), Form.COMPUTED, (), rest_in, None, is_personal and self._may_be_personal
        )

    def _read(
        self,
        node: exp.Select,
        items: Sequence[exp.Expr],
        sources: dict[str, Relation],
        optional: set[str],
        composer: Composer,
    ) -> Rows:
        """The rows that FROM and WHERE give."""
        labels, conditions = [], list[str]()
        needed = [t for a, each in sources.items() if a not in optional for t in each.rows.tables]
        for item, join in zip(items, [None, *(node.args.get("joins") or [])], strict=False):
            rows, alias = sources[item.alias_or_name].rows, item.alias_or_name
            on = join.args.get("on") if join else None
            tests = self._texts([t for t in conjuncts(on) if not _pair(t)], composer)
            is_twice = any(needed.count(table) > 1 for table in rows.tables)
            if join and join.kind in _TESTS:
                conditions.append(self._further)
            elif alias in optional or (join and join.side):
                labels.append(rows._replace(conditions=(*rows.conditions, *tests)).within())
                conditions += () if alias in optional or is_twice else rows.conditions
            elif is_twice:  # Its conditions do not hold for the other rows of the same table.
                labels.append(rows.within())
                conditions += tests
            else:
                labels.append(rows.label)
                conditions += [*rows.conditions, *tests]
        first, *others = labels or [""]
        label = f"{first} joined with {in_words(others)}" if others else first
        if node.args.get("laterals"):
            label = self._opaque.rows.label
        is_plain = len(items) == 1 and label == first and sources[items[0].alias_or_name].rows[2]
        conditions += self._tests(node.args.get("where"), composer)
        return self._rows(label, conditions, needed, is_plain)

    def _selected(self, node: exp.Select, rows: Rows, composer: Composer) -> Rows:
        label, distinct = rows.label, node.args.get("distinct")
        conditions = [*rows.conditions, *self._tests(node.args.get("qualify"), composer)]
        if any(map(makes_rows, node.selects)):
            label = self._opaque.rows.label
        elif distinct and distinct.args.get("on"):
            conditions.append(self._further)
        elif distinct:
            names = [marked("", item.alias_or_name.lower()) for item in node.selects]
            label = f"the distinct {_few(names)} of {label}"
        return self._rows(label, conditions, rows.tables, rows.is_plain and label == rows.label)

    def _tests(self, clause: exp.Expr | None, composer: Composer) -> list[str]:
        return self._texts(list(conjuncts(clause.this if clause else None)), composer)

    def _texts(self, tests: Sequence[exp.Expr], composer: Composer) -> list[str]:
        texts = []
        for test in tests:
            if not composer.always_holds(test):
                text, is_told = composer.condition(test)
                texts += [text] if is_told else [text, self._further]
        return texts

    def _group_keys(self, node: exp.Select, composer: Composer) -> str:
        if not (group := node.args.get("group")):
            return ""
        if _has_subtotals(node):
            return f"grouping set in {self._model}"
        aliases = {item.unalias(): item.alias_or_name.lower() for item in node.selects}
        keys = []
        for key in group.expressions or [each for each in aliases if not aggregates(each)]:
            value = composer.compose(key)
            (term, *others), name = value.terms, aliases.get(key) or key.name.lower()
            is_short = not (others or term.over or value.steps) and length(term.sql) <= 60
            is_shown = not name or (is_short and value.form == Form.COMPUTED and not value.name)
            keys.append(term.sql if is_shown else marked("", name))
        return _few(keys)

    def _note(
        self,
        node: exp.Select,
        joins: Sequence[exp.Join],
        resolve: Callable[[exp.Expr], tuple[Value, str]],
    ) -> None:
        copied = partial(_copied, resolve)

        def note(value: Value | None, kind: str, text: str) -> None:
            self.notes |= {Note(id, kind, text): None for id in (value.roots if value else ())}

        for each in (each for each in _own_nodes(node) if isinstance(each, _USES)):
            for side, literal in _comparisons(each):
                if (value := copied(side)) and not value.is_personal and not is_address(literal):
                    note(value, NoteKind.COMPARED, literal)
            if type(each) is exp.Sum:
                note(copied(each.this), NoteKind.SUMMED, self._model)
        for key in node.args["group"].expressions if node.args.get("group") else ():
            note(copied(key), NoteKind.GROUPED, self._model)
        where = node.args["where"].this if node.args.get("where") else None
        for clause in (*(join.args.get("on") for join in joins), where if joins else None):
            for left, right in filter(None, map(_pair, conjuncts(clause))):
                one, other = copied(left), copied(right)
                if one and other and one.roots and other.roots and one.root_name != other.root_name:
                    for own, far in ((one, other), (other, one)):
                        points = far.is_key and not own.is_key
                        note(own, NoteKind.POINTS if points else NoteKind.JOINED, far.root_name)


_USES = (exp.Predicate, exp.Case, exp.Sum)
_ENDS = (exp.Query, exp.With, exp.Column)
_TESTS = ("SEMI", "ANTI")


def _is_further(condition: str) -> bool:
    return condition.startswith(_FURTHER)


def _own_nodes(node: exp.Expr) -> Iterator[exp.Expr]:
    """Without those of the queries within it."""
    return node.walk(prune=lambda each: isinstance(each, _ENDS) and each is not node)


def _plain(node: exp.Expr) -> exp.Expr:
    """Without recasts, or a default for null."""
    node = without_recasts(node)
    is_default = isinstance(node, exp.Coalesce) and not any(
        each.find(exp.Column) for each in node.expressions
    )
    return without_recasts(node.this) if is_default else node


def _copied(resolve: Callable[[exp.Expr], tuple[Value, str]], node: exp.Expr) -> Value | None:
    return resolve(column)[0] if isinstance(column := _plain(node), exp.Column) else None


def _pair(test: exp.Expr) -> tuple[exp.Expr, exp.Expr] | None:
    """The two columns that a join matches."""
    if not isinstance(test, exp.EQ | exp.NullSafeEQ):
        return None
    left, right = _plain(test.left), _plain(test.right)
    if isinstance(left, exp.Column) and isinstance(right, exp.Column):
        return (left, right) if left.table != right.table else None
    return None


def _comparisons(node: exp.Expr) -> Iterator[tuple[exp.Expr, str]]:
    pairs = []
    if isinstance(node, exp.EQ | exp.NEQ | exp.NullSafeEQ | exp.NullSafeNEQ):
        pairs = [(node.left, node.right), (node.right, node.left)]
    elif isinstance(node, exp.In):
        pairs = [(node.this, each) for each in node.expressions]
    elif isinstance(node, exp.Case) and node.this:
        pairs = [(node.this, each.this) for each in node.args["ifs"]]
    for side, other in pairs:
        literal = without_recasts(other)
        # In `coalesce(status, 'none') = 'none'`, the literal stands for null.
        if any(literal in each.expressions for each in side.find_all(exp.Coalesce)):
            continue
        if isinstance(literal, exp.Neg) and literal.this.is_number:
            yield side, f"-{literal.this.name}"
        elif isinstance(literal, exp.Literal):
            yield side, literal_sql(literal)


def _optional(items: Sequence[exp.Expr], joins: Sequence[exp.Join]) -> set[str]:
    """The aliases of the sources that a row need not have a match in."""
    found = set()
    for number, join in enumerate(joins, 1):
        is_padded = "POSITIONAL" in (join.method, join.kind) or join.side == "FULL"
        if is_padded or join.side == "LEFT" or (join.kind == "OUTER" and not join.side):
            found.add(items[number].alias_or_name)
        if is_padded or join.side == "RIGHT":
            found.update(item.alias_or_name for item in items[:number])
    return found


def _unfold_using(node: exp.Select, joins: Sequence[exp.Join], optional: set[str]) -> None:
    """`coalesce(a.id, b.id)` is `a.id`, if every row has one of `a` and `b` is joined on those."""
    tests = (test for j in joins if j.side in ("", "LEFT") for test in conjuncts(j.args.get("on")))
    equal = {frozenset((t.left, t.right)) for t in tests if isinstance(t, exp.EQ)}
    for each in [each for each in _own_nodes(node) if type(each) is exp.Coalesce] if equal else ():
        first = each.this
        is_kept = isinstance(first, exp.Column) and first.table not in optional
        if is_kept and all(frozenset((first, other)) in equal for other in each.expressions):
            each.replace(first)


def _if_matched(value: Value, rows: Rows) -> Value:
    """A constant is null where an outer join finds no row, and so is any formula."""
    value = value._replace(is_whole=False)
    if value.form == Form.COPY or (all(term.over for term in value.terms) and value.may_expand):
        return value
    if value.name:
        return value._replace(may_expand=False)
    over = f"on a matching row from {rows.in_words()}, and null if there is none"
    terms = tuple(term._replace(over=term.over or over) for term in value.terms)
    return value._replace(terms=terms, form=Form.COMPUTED, may_expand=False)


def _is_aggregate(node: exp.Expr, select: exp.Select) -> bool:
    """In a grouped query, a function that we do not know may be one too."""
    keys = select.args["group"].expressions if select.args.get("group") else []
    for each in _own_nodes(node) if node not in keys else ():
        holder = each.find_ancestor(exp.Window, exp.AggFunc, exp.Anonymous, exp.Select)
        if isinstance(each, exp.AggFunc | exp.Anonymous) and not (
            isinstance(holder, exp.Window) and any(each is n for n in holder.this.walk())
        ):
            return True
    return False


def _has_subtotals(select: exp.Select) -> bool:
    group = select.args.get("group")
    return bool(
        group and (group.find(exp.Rollup, exp.Cube, exp.GroupingSets) or group.args.get("totals"))
    )


def _is_set(value: Value) -> bool:
    return value.outcomes != ()


def _form_of(one: Value, other: Value) -> int:
    """A branch that gives null makes no formula of a copy."""
    return one.form if _is_set(one) else other.form


def _bare(term: Term) -> Term:
    return term._replace(sql=relabelled(term.sql, {table: "" for table, _ in marks_in(term.sql)}))


def _shared_name(one: Value, other: Value, name: str) -> str:
    """Columns of the same name in several tables go by that name."""
    names = {column for value in (one, other) for _, column in marks_in(value.name) or [("", "")]}
    return marked("", name) if names == {name} else ""


def _tables_marked(relation: Relation) -> set[str]:
    texts = (term.sql for _, value in relation.columns for term in value.terms if not term.over)
    names = (value.name for _, value in relation.columns)
    marks = (m for text in (*texts, *names) for m in marks_in(text))
    return {table for table, _ in marks} - {""}


def _relabelled(relation: Relation, tables: dict[str, str]) -> Relation:
    def of_value(value: Value) -> Value:
        if value.steps:  # Their names must stay, so it is itself named, by the alias.
            return value._replace(may_expand=False, name=relabelled(value.name, tables))
        terms = (t if t.over else t._replace(sql=relabelled(t.sql, tables)) for t in value.terms)
        return value._replace(terms=tuple(terms), name=relabelled(value.name, tables))

    columns = [(name, of_value(value)) for name, value in relation.columns]
    return Relation(columns, relation.rows)


def _renamed(relation: Relation, names: Sequence[str]) -> Relation:
    pairs = zip(names, relation.columns, strict=False)
    columns = [*((name.lower(), value) for name, (_, value) in pairs), *relation[0][len(names) :]]
    return Relation(columns, relation.rows)


def _by_name(columns: Sequence[tuple[str, Value]]) -> dict[str, Value]:
    """Without any name that two of them have."""
    found: dict[str, Value | None] = {}
    for name, value in columns:
        found[name] = None if name in found else value
    return {name: value for name, value in found.items() if value}


def _source_name(item: exp.Expr) -> str:
    """A CTE's own name, which no other has."""
    name = item.name.lower() if isinstance(item, exp.Table) else ""
    return "" if name.startswith("lineage_") else name.removeprefix("__dbt__cte__")


def _is_limited(node: exp.Expr) -> bool:
    return any(node.args.get(key) for key in ("limit", "offset", "sample"))


def _is_recursive(node: exp.Expr) -> bool:
    """Asked of the whole of a CTE only, since a long union has a node for each branch."""
    cte = node.find_ancestor(exp.CTE, exp.SetOperation, exp.Select)
    tables = cte.find_all(exp.Table) if isinstance(cte, exp.CTE) else ()
    return any(cte and table.name == cte.alias for table in tables)


def _few(names: Sequence[str]) -> str:
    names = list(dict.fromkeys(names))
    if len(names) > _MOST_KEYS:
        return in_words([*names[:3], f"{len(names) - 3} more columns"])
    return in_words(names)
