"""BigQuery's tables and statements. ZetaSQL judges each, and bqemulator's translation runs it.

The rules here are from BigQuery's pages on quotas, labels, policy tags and INFORMATION_SCHEMA.
"""

import base64
import copy
import itertools
import json
import re
import time
import zlib
from collections import defaultdict
from datetime import UTC, datetime, timedelta

import duckdb
import pyarrow
import sqlglot
from bigquery_judge import Invalid, Judge
from bqemulator.sql.builtin_udfs import register_builtin_udfs
from bqemulator.sql.translator import SQLTranslator
from sqlglot import exp
from sqlglot.tokens import TokenType

_STANDARD = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL", "RECORD": "STRUCT"}
_IN_DUCKDB = {
    "INTEGER": "bigint",
    "FLOAT": "double",
    "NUMERIC": "decimal(38, 9)",
    "BYTES": "blob",
    "TIMESTAMP": "timestamptz",
    "DATETIME": "timestamp",
}
_STATUS = {"notFound": 404, "duplicate": 409, "conditionNotMet": 412, "backendError": 503}
_STATUS |= dict.fromkeys(("accessDenied", "rateLimitExceeded", "quotaExceeded"), 403)
_PLACE = "table_catalog string, table_schema string, table_name string"
_INFORMATION = {
    "TABLES": f"{_PLACE}, table_type string",
    "VIEWS": f"{_PLACE}, view_definition string",
    "TABLE_OPTIONS": f"{_PLACE}, option_name string, option_type string, option_value string",
    "COLUMNS": f"{_PLACE}, column_name string, ordinal_position int64, data_type string, "
    "is_hidden string",
    "COLUMN_FIELD_PATHS": f"{_PLACE}, column_name string, field_path string, data_type string, "
    "description string, policy_tags array<string>",
}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Refused(Exception):
    def __init__(self, reason, message):
        super().__init__(message)
        self.status, self.error = _STATUS.get(reason, 400), {"reason": reason, "message": message}


class Engine:
    def __init__(self):
        self._judge, self._translator, self._db = Judge(), SQLTranslator(), duckdb.connect()
        self._db.execute("set TimeZone = 'UTC'; set threads = 1")
        register_builtin_udfs(self._db)
        self._db.execute("create macro elements_of(j) as cast(json_extract(j, '$[*]') as text[])")
        # ZetaSQL's own evaluator lowers these two as Unicode says, and DuckDB does not.
        self._db.execute(
            "create macro lower_in_context(t) as regexp_replace("
            r"replace(t, 'İ', 'i' || chr(775)), '(\pL)Σ(\PL|$)', '\1ς\2', 'g')"
        )
        #: The API's resources, by project and dataset, and by those and a name.
        self.datasets, self.tables = {}, {}
        #: The permissions of whoever is asking, or None for all.
        self.granted = None
        self._changes, self._etags = defaultdict(list), itertools.count()
        #: A job takes BigQuery a second or so, which the clock of the rate limits makes up for.
        self.skipped_seconds = 0.0

    def need(self, permission, path):
        if self.granted is not None and f"bigquery.{permission}" not in self.granted:
            kind = ("Project", "Dataset", "Table")[len(path) - 1]
            raise Refused(
                "accessDenied",
                f"Access Denied: {kind} {label(path)}: Permission bigquery.{permission} denied on "
                f"{kind.lower()} {label(path)} (or it may not exist).",
            )

    def dataset(self, path):
        if path[:2] not in self.datasets:
            raise Refused("notFound", f"Not found: Dataset {label(path[:2])}")
        return self.datasets[path[:2]]

    def table(self, path):
        self.dataset(path)
        if path not in self.tables:
            raise Refused("notFound", f"Not found: Table {label(path)}")
        return self.tables[path]

    def add_dataset(self, path, location):
        reference = {"projectId": path[0], "datasetId": path[1]}
        self.datasets.setdefault(path, {"datasetReference": reference, "location": location})

    def drop_dataset(self, path):
        for each in [each for each in self.tables if each[:2] == path]:
            self.drop(each)
        self.datasets.pop(path, None)

    def drop(self, path):
        if table := self.tables.pop(path, None):
            self._db.execute(f'drop {table["type"]} "{_inner(path)}"')

    def _count_change(self, path, is_dml=False):
        """DML counts towards the five changes in ten seconds, and is not held to them."""
        now = time.monotonic() + self.skipped_seconds
        recent = self._changes[path] = [t for t in self._changes[path] if t > now - 10]
        if len(recent) >= (25 if is_dml else 5):
            raise Refused(
                "rateLimitExceeded",
                "Exceeded rate limits: too many table update operations for this table.",
            )
        recent.append(now)

    def _save(self, path, table):
        _check_limits(table)
        self._count_change(path)
        self.tables[path] = table | {"etag": f"etag{next(self._etags)}"}

    def patch(self, path, body, etag=None):
        table = copy.deepcopy(self.table(path))
        self.need("tables.update", path)
        if etag and etag != table["etag"]:
            raise Refused("conditionNotMet", "Precondition check failed.")
        if "schema" in body:
            old, new = (dict(walk(each["schema"]["fields"])) for each in (table, body))
            if list(old) != list(new):
                raise Refused("invalid", f"Provided Schema does not match Table {label(path)}.")
            if any(_policy_tags(old[name]) != _policy_tags(new[name]) for name in old):
                self.need("tables.setCategory", path)
            table["schema"] = body["schema"]
        if "description" in body:
            table["description"] = body["description"]
        labels = table.get("labels", {}) | (body.get("labels") or {})
        self._save(path, table | {"labels": {k: v for k, v in labels.items() if v is not None}})
        return self.tables[path]

    def load(self, path, fields, rows, replace):
        self.need("tables.updateData", path)
        if replace or path not in self.tables:
            self._create(path, [f | {"type": _legacy(f["type"])} for f in fields], {})
        else:
            self._count_change(path)
        held = {field["name"]: field for field in self.tables[path]["schema"]["fields"]}
        if unknown := {name for row in rows for name in row} - held.keys():
            raise Refused("invalid", f"No such field: {min(unknown)}.")
        texts = {
            name: pyarrow.array([_text(row.get(name)) for row in rows], pyarrow.string())
            for name in held
        }
        self._db.register("loaded", pyarrow.table(texts))
        self._execute(f'insert into "{_inner(path)}" select * from loaded')

    def run(self, script, project, location):
        """Returns the job's statistics, and the fields and rows of its last statement."""
        if len(script) > 1024 * 1024:
            raise Refused("invalid", "The query is too large. The maximum is 1024.00K characters.")
        try:
            results = [self._run(sql, project, location) for sql in _statements(script)]
        except (Invalid, sqlglot.errors.SqlglotError) as error:
            raise Refused("invalidQuery", str(error)) from None
        if len(results) == 1:
            return results[0]
        return {"statementType": "SCRIPT"}, *(results[-1][1:] if results else ([], []))

    def _run(self, sql, project, location):
        self.skipped_seconds += 1
        if re.match(r"(?is)(alter|drop|create\s+schema)\s", sql):
            return self._define(sql, project, location), [], []
        try:
            tree = sqlglot.parse_one(sql, "bigquery")
        except sqlglot.errors.ParseError:
            self._judge.check(sql, {})
            raise
        if any(cast.to.find(exp.DataTypeParam) for cast in tree.find_all(exp.Cast)):
            raise Invalid("Parameterized types are not allowed in CAST expressions.")
        made = tree.this.find(exp.Table) if isinstance(tree, exp.Create) else None
        named = [t for t in tree.find_all(exp.Table) if t.db and t is not made]
        read = {}
        for table in named:
            path = _path(table, project)
            read[path] = self._fields_of(path, location)
            if not table.alias and not isinstance(table.parent, exp.Insert | exp.Schema):
                table.set("alias", exp.TableAlias(this=exp.to_identifier(path[-1], quoted=True)))
            target = path if table in (tree.this, tree.this and tree.this.this) else None
            if target and isinstance(tree, exp.Insert | exp.Update | exp.Delete | exp.Merge):
                self.need("tables.updateData", path)
                self._count_change(path, is_dml=True)
            table.set("this", exp.to_identifier(_inner(path), quoted=True))
            table.set("db", None)
            table.set("catalog", None)
            table.meta.clear()
        fields = self._judge.check(sql, read)
        if isinstance(tree, exp.Merge):  # DuckDB's INSERT ROW has no second word.
            for insert in tree.find_all(exp.Insert):
                insert.set("this", insert.this if insert.expression else None)
        if made:
            return self._make(sql, tree, _path(made, project), read), [], []
        rows = self._execute(self._translate(tree))
        if isinstance(tree, exp.Query):
            cells = [{"f": list(map(_cell, fields, row))} for row in rows]
            return {"statementType": "SELECT"}, fields, cells
        return {"statementType": tree.key.upper(), "numDmlAffectedRows": str(rows[0][0])}, [], []

    def _fields_of(self, path, location):
        if path[2] == "INFORMATION_SCHEMA":
            return self._information(path, location)
        if self.dataset(path)["location"].lower() != location.lower():
            message = f"Not found: Dataset {label(path[:2])} was not found in location {location}"
            raise Refused("notFound", message)
        self.need("tables.getData", path)
        return self.table(path)["schema"]["fields"]

    def _make(self, sql, tree, path, read):
        self.dataset(path)
        self.need("tables.create", path[:2])
        if path in self.tables and not tree.args.get("replace"):
            if tree.args.get("exists"):
                return {"statementType": "CREATE_TABLE"}
            raise Refused("duplicate", f"Already Exists: Table {label(path)}")
        options = _options(tree.args.get("properties") or ())
        if not tree.expression:
            columns = ", ".join(each.sql("bigquery") for each in tree.this.expressions)
            self._create(path, self._declared(columns), options)
            return {"statementType": "CREATE_TABLE"}
        query = _after_as(sql)
        fields, translated = self._judge.check(query, read), self._translate(tree.expression)
        if tree.kind == "VIEW":
            if len(query) > 256 * 1024:
                raise Refused("invalid", "The view is too large. The maximum is 256K characters.")
            self._create(path, fields, options | {"view": {"query": query}}, translated)
            return {"statementType": "CREATE_VIEW"}
        self._execute(f"create or replace temp table made as {translated}")
        self._create(path, fields, options)
        self._execute(f'insert into "{_inner(path)}" select * from made')
        return {"statementType": "CREATE_TABLE_AS_SELECT", "ddlTargetTable": _reference(path)}

    def _create(self, path, fields, options, view=None):
        old, kind = self.tables.get(path), "VIEW" if view else "TABLE"
        if old and old["type"] != kind:
            raise Refused("invalid", f"{label(path)} is not allowed for this operation.")
        location = self.dataset(path)["location"]
        table = {"tableReference": _reference(path), "type": kind, "location": location}
        self._save(path, table | {"schema": {"fields": fields}, **options})
        names = ", ".join(f'"{field["name"]}"' for field in fields)
        shape = f"({names}) as {view}" if view else f"({_duckdb_columns(fields)})"
        self._execute(f'create or replace {kind} "{_inner(path)}" {shape}')

    def _declared(self, columns):
        columns = re.sub(r"(?i)\s+not null|\([\d, ]+\)", "", columns)
        return self._judge.check(f"select * from unnest(array<struct<{columns}>>[])", {})

    def _define(self, sql, project, location):
        verb, kind, lenient, name, rest = re.match(
            r"(?is)(\w+)\s+(\w+)\s+(if (?:not )?exists\s+)?((?:`[^`]*`|[\w.-])+)(.*)", sql
        ).groups()
        done = {"statementType": f"{verb}_{kind}".upper()}
        if kind.lower() == "schema":
            self._judge.check(sql, {})
            path = tuple([project, *name.replace("`", "").rsplit(".", 1)][-2:])
            self.need(f"datasets.{'create' if verb.lower() == 'create' else 'delete'}", path[:1])
            self.add_dataset(path, location) if verb.lower() == "create" else self.drop_dataset(
                path
            )
            return done
        path = tuple([project, *name.replace("`", "").rsplit(".", 2)][-3:])
        if lenient and path not in self.tables:
            return done
        table = copy.deepcopy(self.table(path))
        self._judge.check(sql, {path: table["schema"]["fields"]})
        if table["type"] != kind.upper():
            raise Refused("invalid", f"{label(path)} is not allowed for this operation.")
        self.need("tables.delete" if verb.lower() == "drop" else "tables.update", path)
        if verb.lower() == "drop":
            self.drop(path)
        elif options := re.match(r"(?is)\s*set\s+(options\s*\(.*)", rest):
            tree = sqlglot.parse_one(f"create table t (a int64) {options[1]}", "bigquery")
            self._save(path, table | _options(tree.args.get("properties") or ()))
        elif re.match(r"(?i)\s*add column", rest):
            added = self._declared(re.sub(r"(?i)add column( if not exists)?", "", rest))
            table["schema"]["fields"] += added
            self._save(path, table)
            for field in added:
                self._execute(f'alter table "{_inner(path)}" add {_duckdb_columns([field])}')
        else:
            raise Refused("invalid", f"The stand-in does not have: {sql}")
        return done

    def _information(self, path, location):
        """Fills one view of INFORMATION_SCHEMA, of a dataset or of a region."""
        project, scope, _, view = path
        if is_region := scope.startswith("region-"):
            if scope.lower() != f"region-{location.lower()}":
                raise Refused("notFound", f"Not found: {scope} was not found in {location}")
            self.need("tables.list.project", path[:1])
        else:
            self.dataset(path)
        fields = self._declared(_INFORMATION[view])
        rows = [
            (*place, *row)
            for place, table in self.tables.items()
            if place[0] == project
            and (table["location"].lower() == location.lower() if is_region else place[1] == scope)
            for row in _information_rows(view, table)
        ]
        self._execute(f'create or replace table "{_inner(path)}" ({_duckdb_columns(fields)})')
        if rows:
            columns = list(map(list, zip(*rows, strict=True)))
            self._db.register("loaded", pyarrow.table(columns, [f["name"] for f in fields]))
            self._execute(f'insert into "{_inner(path)}" select * from loaded')
        return fields

    def _translate(self, tree):
        for call in list(tree.find_all(exp.ParseJSON)):  # It drops SAFE.
            if isinstance(call.parent, exp.SafeFunc):
                is_valid = exp.Anonymous(this="json_valid", expressions=[call.this.copy()])
                call.parent.replace(exp.If(this=is_valid, true=call.this, false=exp.null()))
        for call in list(tree.find_all(exp.JSONExtractArray)):  # It fails on what is no array.
            call.replace(exp.Anonymous(this="elements_of", expressions=[call.this]))
        for call in list(tree.find_all(exp.Lower)):
            call.set("this", exp.Anonymous(this="lower_in_context", expressions=[call.this]))
        result = self._translator.translate(tree.sql("bigquery", comments=False))
        if hasattr(result, "error"):
            raise Refused("invalid", f"The emulator cannot translate it: {result.error}")
        # It leaves NUMERIC with DuckDB's 18 digits.
        return re.sub(r" AS DECIMAL(\(18, 3\))?\)", " AS DECIMAL(38, 9))", result.value)

    def _execute(self, sql):
        try:
            return self._db.execute(sql).fetchall()
        except duckdb.Error as error:
            raise Refused("invalidQuery", f"The emulator failed: {error}") from None


def label(path):
    return ":".join(filter(None, [path[0], ".".join(path[1:])]))


def walk(fields, prefix=""):
    for field in fields:
        yield prefix + field["name"], field
        yield from walk(field.get("fields") or (), f"{prefix}{field['name']}.")


def _policy_tags(field):
    return (field.get("policyTags") or {}).get("names") or []


def _check_limits(table):
    labels = table.get("labels", {})
    if len(table.get("description") or "") > 16_384:
        raise Refused("invalid", "The description is too long. The maximum is 16384 characters.")
    for text in (*labels, *labels.values()):
        if not re.fullmatch(r"[\w-]{0,63}", text) or text != text.lower() or len(labels) > 64:
            raise Refused("invalid", f'Label "{text}" is invalid, or there are over 64.')
    for name, field in walk(table["schema"]["fields"]):
        if len(field.get("description") or "") > 1024:
            raise Refused("invalid", f"The description for field {name} is too long.")
        if len(_policy_tags(field)) > (field["type"] != "RECORD"):
            raise Refused("invalid", f"Too many policy tags on {name}, or it is a RECORD.")


def _information_rows(view, table):
    fields = table["schema"]["fields"]
    if view == "TABLES":
        yield ("BASE TABLE" if table["type"] == "TABLE" else "VIEW",)
    if view == "VIEWS" and "view" in table:
        yield (table["view"]["query"],)
    if view == "TABLE_OPTIONS" and table.get("description"):
        yield "description", "STRING", json.dumps(table["description"], ensure_ascii=False)
    if view == "TABLE_OPTIONS" and table.get("labels"):
        pairs = ", ".join(f'STRUCT("{key}", "{value}")' for key, value in table["labels"].items())
        yield "labels", "ARRAY<STRUCT<STRING, STRING>>", f"[{pairs}]"
    if view == "COLUMNS":
        yield from ((f["name"], n, _standard_type(f), "NO") for n, f in enumerate(fields, 1))
    if view == "COLUMN_FIELD_PATHS":
        for name, field in reversed(list(walk(fields))):  # No order is promised.
            about = (_standard_type(field), field.get("description") or None, _policy_tags(field))
            yield name.partition(".")[0], name, *about


def _standard_type(field):
    name = _STANDARD.get(field["type"], field["type"])
    if name == "STRUCT":
        name += f"<{', '.join(f['name'] + ' ' + _standard_type(f) for f in field['fields'])}>"
    return f"ARRAY<{name}>" if field.get("mode") == "REPEATED" else name


def _legacy(type):
    return {v: k for k, v in _STANDARD.items()}.get(type.upper(), type.upper())


def _duckdb_columns(fields):
    def type(field):
        inner = field.get("fields") and f"struct({_duckdb_columns(field['fields'])})"
        name = inner or _IN_DUCKDB.get(field["type"], field["type"])
        return name + "[]" * (field.get("mode") == "REPEATED")

    return ", ".join(f'"{field["name"]}" {type(field)}' for field in fields)


def _cell(field, value):
    if field.get("mode") == "REPEATED":
        return {"v": [_cell(field | {"mode": "NULLABLE"}, each) for each in value or ()]}
    if value is None:
        return {"v": None}
    if field["type"] == "RECORD":
        values = value.values() if isinstance(value, dict) else value
        return {"v": {"f": list(map(_cell, field["fields"], values))}}
    if field["type"] == "TIMESTAMP":
        value = (value.replace(tzinfo=value.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)
    elif field["type"] == "DATETIME":
        value = value.isoformat().removesuffix("+00:00")
    elif field["type"] == "BYTES":
        value = base64.b64encode(value).decode()
    elif field["type"] == "INTEGER":
        value = int(value)
    return {"v": _text(value) if isinstance(value, bool) else str(value)}


def _text(value):
    return value if value is None or isinstance(value, str) else json.dumps(value)


def _options(properties):
    found = {}
    for each in properties and properties.expressions:
        if each.name == "description":
            found["description"] = each.args["value"].name
        elif each.name == "labels":
            pairs = (pair.expressions for pair in each.args["value"].expressions)
            found["labels"] = {key.name: value.name for key, value in pairs}
    return found


def _statements(script):
    tokens = sqlglot.tokenize(script, "bigquery")
    for is_end, group in itertools.groupby(tokens, lambda t: t.token_type == TokenType.SEMICOLON):
        if not is_end:
            group = list(group)
            yield script[group[0].start : group[-1].end + 1]


def _after_as(sql):
    tokens = sqlglot.tokenize(sql, "bigquery")
    return sql[next(t for t in tokens if t.token_type == TokenType.ALIAS).end + 1 :]


def _path(table, project):
    text = ".".join(part.name for part in table.parts)
    parts = 4 if ".INFORMATION_SCHEMA." in text else 3
    return tuple([project, *text.rsplit(".", parts - 1)][-parts:])


def _inner(path):
    """DuckDB ignores case, and BigQuery does not."""
    return re.sub(r"\W", "_", f"{path[-1]}_{zlib.crc32(repr(path).encode()):x}")


def _reference(path):
    return dict(zip(("projectId", "datasetId", "tableId"), path, strict=True))
