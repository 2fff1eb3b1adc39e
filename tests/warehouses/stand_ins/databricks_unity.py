"""What Databricks adds to Spark, written from its SQL reference: Unity Catalog and Delta's writes.

Spark parses each statement as it was sent, except for tags and grants, of which it knows nothing.
It also evaluates every query, condition and literal. This layer keeps the names, comments, tags
and grants, and turns each write into the query for the table's new rows.
"""

import json
import re
from dataclasses import dataclass, field

OWNER = "owner"
CATALOGS = ("demo", "raw", "shared")
_STRING = r"'(?:[^'\\]++|\\.)*+'"
_PART = r"(?:`(?:[^`]|``)+`|\w+)"
_NAME = rf"{_PART}(?:\.{_PART})*"
_QUOTED = rf"{_STRING}|`[^`]*`|\"[^\"]*\""
_THREE_PARTS = rf"(?<![\w.])`?(?:{'|'.join(CATALOGS)}|system)`?\.{_PART}\.{_PART}"
_KIND = r"table|view|materialized view|streaming table"
_FLAGS = re.IGNORECASE | re.DOTALL
_NOTHING = ([("result", "string")], [])
_OF_TABLE = "table_catalog string, table_schema string, table_name string"
_OF_TAG = "catalog_name string, schema_name string, table_name string"
_INFORMATION_SCHEMA = {
    "tables": f"{_OF_TABLE}, table_type string, comment string, table_owner string, "
    "data_source_format string, last_altered timestamp",
    "columns": f"{_OF_TABLE}, column_name string, ordinal_position int, full_data_type string, "
    "data_type string, comment string, is_nullable string",
    "views": f"{_OF_TABLE}, view_definition string",
    "table_tags": f"{_OF_TAG}, tag_name string, tag_value string",
    "column_tags": f"{_OF_TAG}, column_name string, tag_name string, tag_value string",
    "schemata": "catalog_name string, schema_name string",
    "catalog_provider_share_usage": "catalog_name string, provider_name string, share_name string",
}
_HANDLERS = []


class Refused(Exception):
    pass


@dataclass
class Table:
    kind: str
    owner: str
    columns: list
    definition: str
    takes_ntz: bool = False
    #: Both are by column, with None for the table itself.
    comments: dict = field(default_factory=dict)
    tags: dict = field(default_factory=dict)

    def column(self, written):
        (wanted,) = _parts(written)
        for name, _ in self.columns:
            if name.lower() == wanted:
                return name
        raise Refused(f"[UNRESOLVED_COLUMN.WITHOUT_SUGGESTION] {written} cannot be resolved.")


def _handles(pattern):
    """A space in the pattern stands for any white space, and `~` for optional white space."""
    spaced = pattern.replace(" ", r"\s+").replace("~", r"\s*")
    return lambda method: _HANDLERS.append((re.compile(spaced, _FLAGS), method)) or method


class Unity:
    def __init__(self, spark):
        self._spark = spark
        self.schemas, self.tables = {}, {}
        #: (user, privilege, securable)
        self.grants = set()
        #: (pattern, message): each fails the next statement that matches, before it has any effect.
        self.failures = []
        #: The most rows that the information schema gives to one query.
        self.most_rows = 1_000_000
        self._user = self._zone = None
        self._listed = {}

    def run(self, statement, user=OWNER, zone="UTC"):
        """Returns columns and rows."""
        if len(statement.encode()) > 16 * 2**20:
            raise Refused("Query text size exceeds the limit of 16 MiB.")
        self._user = user
        if zone != self._zone:
            self._spark("zone", zone)
            self._zone = zone
        sql = re.sub(rf"({_QUOTED})|--[^\n]*|/\*.*?\*/", r"\1", statement, flags=re.DOTALL)
        sql = sql.strip().removesuffix(";").strip()
        for failure in self.failures:
            if re.search(failure[0], sql, _FLAGS):
                self.failures.remove(failure)
                raise Refused(failure[1])
        for pattern, handler in _HANDLERS:
            if match := pattern.fullmatch(sql):
                if handler.__name__ not in ("_query", "_tag", "_grant", "_constraints"):
                    self._spark("parse", statement)
                return handler(self, *match.groups()) or _NOTHING
        self._spark("parse", statement)
        raise Refused(f"The stand-in does not know this statement: {sql[:200]}")

    # Names and privileges

    def _table(self, name, *privileges):
        key = _parts(name)
        if len(key) == 3:
            self._require(key[:2])
        if key not in self.tables:
            raise Refused(
                f"[TABLE_OR_VIEW_NOT_FOUND] The table or view {name} cannot be found. "
                "SQLSTATE: 42P01"
            )
        self._require(key, *privileges)
        return self.tables[key]

    def _has(self, privilege, key):
        owner = self.tables[key].owner if key in self.tables else self.schemas.get(key)
        granted = ((self._user, privilege, key[:n]) in self.grants for n in (1, 2, 3))
        return self._user in (OWNER, owner) or any(granted)

    def _require(self, key, *privileges):
        needed = [("USE CATALOG", key[:1]), ("USE SCHEMA", key[:2])][: len(key)]
        for privilege, on in [*needed, *((each, key) for each in privileges)]:
            if not self._has(privilege, on):
                securable = f"{('Catalog', 'Schema', 'Table')[len(on) - 1]} '{'.'.join(on)}'"
                lack = (
                    "is not an owner of" if privilege == "OWN" else f"does not have {privilege} on"
                )
                raise Refused(f"PERMISSION_DENIED: User {lack} {securable}.")

    def _translated(self, sql):
        """With each three-part name as that of its temporary view."""

        def rename(match):
            if not match[1]:
                return match[0]
            key = _parts(match[1])
            if key[1] == "information_schema":
                key = ("system", *key[1:])
                self._list(key[2])
            else:
                self._table(match[1], "SELECT")
            return _view(key)

        return re.sub(rf"({_THREE_PARTS})|{_QUOTED}", rename, sql, flags=_FLAGS)

    def _list(self, view):
        rows = {name: [] for name in _INFORMATION_SCHEMA}
        rows["schemata"] = [*self.schemas]
        rows["catalog_provider_share_usage"] = [("shared", "provider", "share")]
        for key, table in self.tables.items():
            if len(key) < 3 or not any(self._has(p, key) for p in ("BROWSE", "SELECT", "MODIFY")):
                continue
            type = "MANAGED" if table.kind == "table" else table.kind.upper().replace(" ", "_")
            rows["tables"].append(
                (*key, type, table.comments.get(None), table.owner, "DELTA", None)
            )
            rows["views"] += [(*key, table.definition)] * (table.kind == "view")
            for place, (name, type) in enumerate(table.columns):
                simple = {"bigint": "LONG"}.get(type) or re.match(r"\w+", type)[0].upper()
                comment = table.comments.get(name)
                rows["columns"].append((*key, name, place, type, simple, comment, "YES"))
            for column, tags in table.tags.items():
                where = key if column is None else (*key, column)
                of_kind = rows["table_tags" if column is None else "column_tags"]
                of_kind += [(*where, *tag) for tag in tags.items()]
        if self._listed.get(view) != rows[view]:
            fields = _INFORMATION_SCHEMA[view]
            names = [each.split()[0] for each in fields.split(", ")]
            document = json.dumps([dict(zip(names, row, strict=True)) for row in rows[view]])
            text = f"cast(x'{document.encode().hex()}' as string)"
            query = f"select inline(from_json({text}, 'array<struct<{fields}>>'))"
            self._spark("store", _view(("system", "information_schema", view)), query)
            self._listed[view] = rows[view]

    @_handles(rf"grant (.+?) on (?:catalog|schema|table) ({_NAME}) to ({_PART})")
    def _grant(self, privileges, name, user):
        for privilege in privileges.upper().split(","):
            self.grants.add((*_parts(user), privilege.strip(), _parts(name)))

    # Reading

    @_handles(r"(.*information_schema`?\.`?(?:key_column_usage|column_masks|row_filters).*)")
    def _constraints(self, _):
        """dbt asks for these of an incremental model. There are none."""

    @_handles(r"((?:select|with|\().*)")
    def _query(self, sql):
        sql = re.sub(r"\bcurrent_user\(\)", f"'{self._user}'", sql)
        columns, rows = self._spark("query", self._translated(sql))
        if "information_schema" in sql and len(rows) > self.most_rows:
            raise Refused(
                "Information schema query returned too much data. "
                "Please repeat query with more selective predicates."
            )
        return columns, rows

    @_handles(rf"show schemas in ({_PART})(?: like '(.*)')?")
    def _show_schemas(self, catalog, like):
        names = [name for each, name in self.schemas if (each,) == _parts(catalog)]
        return _texts(["databaseName"], [[n] for n in names if like is None or n == like.lower()])

    @_handles(rf"show tblproperties ({_NAME})")
    def _show_properties(self, _):
        return _texts(["key", "value"], [])

    @_handles(rf"describe (?:table )?(extended )?({_NAME})( as json)?")
    def _describe(self, is_extended, name, as_json):
        table = self._table(name)
        rows = [[column, type, table.comments.get(column)] for column, type in table.columns]
        if as_json:
            columns = [{"name": n, "type": _json_type(type), "comment": c} for n, type, c in rows]
            return _texts(["json_metadata"], [[json.dumps({"columns": columns})]])
        details = {
            "": "",
            "# Detailed Table Information": "",
            "Type": "MANAGED" if table.kind == "table" else table.kind.upper().replace(" ", "_"),
            "Comment": table.comments.get(None),
            "Provider": "delta",
            "Owner": table.owner,
        }
        rows += [[*each, ""] for each in details.items() if is_extended and each[1] is not None]
        return _texts(["col_name", "data_type", "comment"], rows)

    # Definitions

    @_handles(rf"create schema (?:if not exists )?({_NAME})")
    def _create_schema(self, name):
        self._require(_parts(name)[:1], "CREATE SCHEMA")
        self.schemas.setdefault(("demo", *_parts(name))[-2:], self._user)

    @_handles(rf"drop schema (?:if exists )?({_NAME})(?: cascade)?")
    def _drop_schema(self, name):
        self.schemas.pop(schema := _parts(name), None)
        for key in [key for key in self.tables if key[:2] == schema]:
            self._forget(key)

    @_handles(rf"drop (?:{_KIND}) (?:if exists )?({_NAME})")
    def _drop(self, name):
        if _parts(name) in self.tables:
            self._forget(_parts(name))

    def _forget(self, key):
        del self.tables[key]
        self._spark("query", f"drop view {_view(key)}")

    @_handles(rf"create (or replace )?(?:temporary )?({_KIND}) (if not exists )?({_NAME})(.*)")
    def _create(self, replaces, kind, if_missing, name, rest):
        """What it replaces loses its comments and tags."""
        key, kind = _parts(name), kind.lower()
        if len(key) == 3:
            if key[:2] not in self.schemas:
                raise Refused(f"[SCHEMA_NOT_FOUND] The schema of {name} cannot be found.")
            self._require(key[:2], "CREATE TABLE")
        if key in self.tables and not replaces:
            if if_missing:
                return
            raise Refused(f"[TABLE_OR_VIEW_ALREADY_EXISTS] {name} already exists.")
        head, *query = _split(rest, r"\bas\b", 1)
        head, *comment = _split(head, r"\bcomment\b", 1)
        listed = re.match(r"\s*\((\s*)\)", _outline(head))
        specs = _split(head[slice(*listed.span(1))], ",") if listed else []
        specs = [_split(spec, r"\bcomment\b", 1) for spec in specs]
        if not query:
            query = [f"select {_nulls(spec[0] for spec in specs)} where false"]
        sql = self._translated(query[0])
        if kind == "view":
            columns = self._spark("view", _view(key), sql)
        else:
            columns, _ = self._spark("store", _view(key), sql)
        table = self.tables[key] = Table(kind, self._user, columns, query[0])
        table.takes_ntz = "timestamp_ntz" in dict(columns).values()
        for (column, _), (_, *text) in zip(columns, specs, strict=False):
            table.comments[column] = self._spark("text", text[0]) if text else None
        if comment:
            table.comments[None] = self._spark("text", re.match(_STRING, comment[0], _FLAGS)[0])

    @_handles(rf"alter (?:table|view) ({_NAME}) rename to ({_NAME})")
    def _rename(self, name, new):
        table = self._table(name, "OWN")
        self._create(True, table.kind, False, new, f" as table {name}")
        self._forget(_parts(name))
        self.tables[_parts(new)] = table

    @_handles(rf"alter table ({_NAME}) add columns?~\((.*)\)")
    def _add_columns(self, name, columns):
        table, view = self._table(name, "MODIFY"), _view(_parts(name))
        if "timestamp_ntz" in columns and not table.takes_ntz:
            raise Refused("[DELTA_FEATURES_REQUIRE_MANUAL_ENABLEMENT] It requires timestampNtz.")
        query = f"select *, {_nulls(_split(columns, ','))} from {view}"
        table.columns, _ = self._spark("store", view, query)

    @_handles(rf"alter table ({_NAME}) set tblproperties(.*)")
    def _set_properties(self, name, properties):
        self._table(name, "MODIFY").takes_ntz |= "delta.feature.timestampNtz" in properties

    # Comments and tags

    def _commentable(self, name):
        is_table = self._table(name).kind in ("table", "streaming table")
        return self._table(name, "MODIFY" if is_table else "OWN")

    @_handles(rf"comment on (?:{_KIND}) ({_NAME}) is (.*)")
    def _comment_on_table(self, name, text):
        self._commentable(name).comments[None] = self._spark("text", text)

    @_handles(rf"comment on column ({_NAME})\.({_PART}) is (.*)")
    def _comment_on_column(self, name, column, text):
        table = self._commentable(name)
        table.comments[table.column(column)] = self._spark("text", text)

    @_handles(rf"alter table ({_NAME}) alter column ({_PART} comment .*)")
    def _comment_on_columns(self, name, clauses):
        table = self._commentable(name)
        if table.kind != "table":
            raise Refused(f"[EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE] {name} is a {table.kind}.")
        pairs = re.findall(rf"({_PART})\s+comment\s+({_STRING})", clauses, _FLAGS)
        table.comments |= {table.column(c): self._spark("text", text) for c, text in pairs}

    @_handles(
        rf"alter ({_KIND}) ({_NAME}) (?:alter column ({_PART}) )?(set|unset) tags~"
        rf"\(((?:~{_STRING}(?:~=~{_STRING})?~,?)+)\)"
    )
    def _tag(self, kind, name, column, verb, listed):
        table = self._table(name, "APPLY TAG")
        # ALTER VIEW has no clause for a column, but ALTER TABLE takes a view's.
        if kind.lower() != ("table" if column and table.kind == "view" else table.kind):
            raise Refused(f"[PARSE_SYNTAX_ERROR] ALTER {kind} does not suit this {table.kind}.")
        column = column and table.column(column)
        texts = [self._spark("text", each) for each in re.findall(_STRING, listed, _FLAGS)]
        tags = table.tags.get(column, {})
        if verb.lower() == "set":
            tags = tags | dict(zip(texts[::2], texts[1::2], strict=True))
        else:
            tags = {key: value for key, value in tags.items() if key not in texts}
        changed = table.tags | {column: tags}
        if len(tags) > 50 or sum(len(each) for on, each in changed.items() if on) > 1000:
            raise Refused("QUOTA_EXCEEDED: The object has too many tags.")
        for key, value in tags.items():
            is_reserved = re.search(r"[.,=/:-]", key) and not key.startswith("class.")
            if is_reserved or max(len(key), len(value)) > 256 or value != value.strip():
                raise Refused(f"INVALID_PARAMETER_VALUE: The tag {key} is not valid.")
        table.tags = changed

    # Delta's writes

    def _writable(self, name):
        table = self._table(name, "SELECT", "MODIFY")
        if table.kind != "table":
            raise Refused(f"[EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE] {name} is a {table.kind}.")
        return table, _view(_parts(name))

    @_handles(
        rf"insert (into|overwrite) (?:table )?({_NAME})~"
        rf"(?:\(((?:~{_PART}~,?)+)\)|(by name))?~((?:values|select|with|\().*)"
    )
    def _insert(self, verb, name, listed, by_name, query):
        (table, view), sql = self._writable(name), self._translated(query)
        given = self._spark("store", "inserted", sql)
        if by_name:
            listed = ",".join(_quote(column) for column, _ in given[0])
        names = [*map(table.column, _split(listed, ","))] if listed else [*dict(table.columns)]
        if len(names) != len(given[0]):
            raise Refused(f"[INSERT_COLUMN_ARITY_MISMATCH] Cannot write to {name}.")
        values = _typed(table, {column: _quote(column) for column in names})
        new = f"select {values} from inserted as given ({', '.join(map(_quote, names))})"
        self._spark(
            "store", view, f"table {view} union all {new}" if verb.lower() == "into" else new
        )
        return _affected(given[1])

    @_handles(rf"update ({_NAME})(?: (?:as )?(?!set\b)(\w+))? set (.*)")
    def _update(self, name, alias, rest):
        (table, view), (changes, *where) = self._writable(name), _split(rest, r"\bwhere\b", 1)
        new = _assignments(table, self._translated(changes))
        values = {c: f"if(hit, {new[c]}, {_quote(c)})" for c in new}
        values = {column: _quote(column) for column, _ in table.columns} | values
        query = f"select {_typed(table, values)}, hit from ({self._flagged(name, alias, where)})"
        return _affected(self._spark("store", view, query, "hit")[1])

    @_handles(rf"delete from ({_NAME})(?: (?:as )?(?!where\b)(\w+))?(?: where (.*))?")
    def _delete(self, name, alias, where):
        _, view = self._writable(name)
        query = self._flagged(name, alias, [where] if where else [])
        return _affected(self._spark("store", view, query, "hit", False)[1])

    def _flagged(self, name, alias, where):
        condition = where[0] if where else "true"
        _check_subqueries(re.sub(_QUOTED, "x", condition, flags=_FLAGS))
        table = f"{_view(_parts(name))} as {alias or _quote(_parts(name)[-1])}"
        return f"select *, coalesce({self._translated(condition)}, false) as hit from {table}"

    @_handles(
        rf"merge into ({_NAME}) as (\w+) using ({_NAME}) as (\w+) on (.*?) "
        r"when matched (?:and (.*?) )?then update set (.*?) "
        r"when not matched (?:and (.*?) )?then insert (?:\*|\(.*)"
    )
    def _merge(self, name, old, source, new, on, if_matched, changes, if_new):
        """In the one form that dbt sends, which inserts whole rows."""
        (table, view), source = self._writable(name), self._translated(source)
        whole = {column: f"{new}.{_quote(column)}" for column, _ in table.columns}
        changed = whole if changes == "*" else _assignments(table, changes)
        kept = {column: f"{old}.{_quote(column)}" for column in whole}
        values = kept | {c: f"if({new}.hit, {value}, {kept[c]})" for c, value in changed.items()}
        query = f"""
            select {_typed(table, values)} from {view} as {old}
            left join (select *, true as hit from {source}) as {new}
                on {on} and {if_matched or "true"}
            union all
            select {_typed(table, whole)} from {source} as {new}
            anti join {view} as {old} on {on} where {if_new or "true"}
        """
        self._spark("store", view, query)

    @_handles(
        rf"merge into ({_NAME}) as (\w+) using (\(.*\) as \w+) on (.*?) "
        r"when not matched by source then delete"
    )
    def _merge_away(self, name, alias, source, on):
        _, view = self._writable(name)
        query = f"select * from {view} as {alias} semi join {self._translated(source)} on {on}"
        self._spark("store", view, query)


def _check_subqueries(condition, is_in_subquery=False, is_in_or=False):
    """The two kinds that UPDATE and DELETE are documented not to take."""
    for term in (terms := _split(condition, r"\bor\b")):
        for group in re.finditer(r"(\bnot\s+in\s*)?\((\s*)\)", _outline(term), _FLAGS):
            inner = term[slice(*group.span(2))]
            is_query = bool(re.match(r"\s*(select|with)\b", inner, _FLAGS))
            if is_query and is_in_subquery:
                raise Refused(
                    "[DELTA_UNSUPPORTED_NESTED_SUBQUERY] Nested subquery is not supported."
                )
            if is_query and group[1] and (is_in_or or len(terms) > 1):
                raise Refused("[DELTA_UNSUPPORTED_SUBQUERY] NOT IN inside OR is not supported.")
            _check_subqueries(inner, is_in_subquery or is_query, is_in_or or len(terms) > 1)


def _outline(sql):
    """With spaces for all that is in quotes or in parentheses."""
    pieces, depth = [], 0
    for piece in re.findall(rf"{_QUOTED}|[()]|[^()'`\"]+", sql, _FLAGS):
        depth -= piece == ")"
        pieces.append(" " * len(piece) if depth or piece[0] in "'`\"" else piece)
        depth += piece == "("
    return "".join(pieces)


def _split(sql, separator, most=None):
    cuts = [match.span() for match in re.finditer(separator, _outline(sql), _FLAGS)][:most]
    edges = [0, *(edge for cut in cuts for edge in cut), len(sql)]
    return [sql[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _assignments(table, changes):
    pairs = (_split(change, "=", 1) for change in _split(changes, ","))
    return {table.column(column): value for column, value in pairs}


def _typed(table, values):
    casts = (f"cast({values.get(c, 'null')} as {type}) as {_quote(c)}" for c, type in table.columns)
    return ", ".join(casts)


def _nulls(definitions):
    fields = (re.match(rf"({_PART})(.*)", each, _FLAGS).groups() for each in definitions)
    return ", ".join(f"cast(null as {type}) as {column}" for column, type in fields)


def _json_type(type):
    if sizes := re.fullmatch(r"decimal\((\d+),(\d+)\)", type):
        return {"name": "decimal", "precision": int(sizes[1]), "scale": int(sizes[2])}
    return {"name": type}


def _parts(name):
    parts = re.findall(_PART, name.lower())
    return tuple(part[1:-1].replace("``", "`") if part[0] == "`" else part for part in parts)


def _quote(name):
    return "`" + name.replace("`", "``") + "`"


def _view(key):
    return _quote("/".join(key))


def _texts(names, rows):
    return [(name, "string") for name in names], rows


def _affected(count):
    return [("num_affected_rows", "bigint")], [[count]]
