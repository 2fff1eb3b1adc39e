"""Turns one session's statements into ones that fakesnow answers as Snowflake would."""

import re

import pyarrow

from tests.support.snowflake_account import missing, path_of
from tests.support.snowflake_ddl import NAME, PATH, TEXT, Statement

_DONE = "select 'Statement executed successfully.' as \"status\""
_VIEW = re.compile(r'("[^"]+"|\b\w+)\.information_schema\.(tables|columns)\b', re.I)
_FUNCTION = re.compile(
    r"""table\("[^"]+"\.information_schema\.tag_references(_all_columns)?"""
    r"""\(('(?:[^'\\]|''|\\.)*'), 'table'\)\)"""
)
_USAGE = "snowflake.account_usage.tag_references"
_POLICIES = "snowflake.account_usage.policy_references"
_OF_A_TAG = "TAG_DATABASE TAG_SCHEMA TAG_NAME TAG_VALUE"
_OF_A_COLUMN = "ORDINAL_POSITION DATA_TYPE NUMERIC_PRECISION NUMERIC_SCALE"
_RELATIONS = """
    select database_name, schema_name, table_name, 'TABLE' from duckdb_tables()
    union all select database_name, schema_name, view_name, 'VIEW' from duckdb_views()
    where not internal"""
_DOLLARS = r"\$\$.*?\$\$"


class Session:
    def __init__(self, account, role, duckdb):
        self._account, self._role, self._duckdb = account, role, duckdb
        self._relations = None

    def for_emulator(self, sql):
        statement = Statement(sql)
        if self._account.carry_out(self._role, statement, self._describe):
            return _DONE
        self._relations = None  # Listing them is slow, so only a run of ALTERs shares a list.
        try:
            return self._rewrite(statement, sql)
        finally:
            self._relations = None

    def _rewrite(self, statement, sql):
        if found := statement.match(rf"SHOW TAGS IN SCHEMA ({PATH})"):
            names = self._account.shown_tags(statement.path(found[1]))
            return f"select * from {self._offer('tags', 'owner name', [('', n) for n in names])}"
        if statement.match("SHOW TERSE DATABASES"):
            rows = [(self._account.database_kind, name) for name in {r[0] for r in self._kinds()}]
            return f"select * from {self._offer('databases', 'kind name', rows)}"
        if statement.match(r"SELECT CURRENT_ROLE \( \)"):
            return f"select '{self._role}'"
        replaced = (
            rf"(?:CREATE OR REPLACE|DROP)(?: TRANSIENT)? (?:TABLE|VIEW)(?: IF EXISTS)? ({PATH})"
        )
        if found := re.match(replaced, statement.shape):
            return self._replace(statement.path(found[1]), statement, sql)
        self._check_access(statement)
        if _FUNCTION.search(sql):
            return self._with_references(sql)
        if _USAGE in sql:
            return sql.replace(_USAGE, self._usage())
        if _POLICIES in sql:
            sql = sql.replace(_POLICIES, self._policies())
        return _VIEW.sub(lambda found: self._information_schema(*found.groups()), sql)

    def _replace(self, relation, statement, sql):
        """Comments and tags go with the old relation. A view may list comments for the new one."""
        self._account.forget(relation)
        if listed := re.findall(rf"[(,] ({NAME}) COMMENT ({TEXT})(?= [,)])", statement.shape):
            self._account.comments[relation] = dict(map(statement.value, p) for p in listed)
            return re.sub(rf" COMMENT {_DOLLARS}", "", sql, flags=re.DOTALL)
        return sql

    def _kinds(self):
        """Of the relations that the role can see."""
        self._relations = self._relations or self._duckdb.execute(_RELATIONS).fetchall()
        account = self._account
        kinds = {r[:3]: account.kinds.get(".".join(r[:3]), r[3]) for r in self._relations}
        return {
            relation: kind
            for relation, kind in kinds.items()
            if not relation[1].startswith("_fs_") and account.sees(self._role, kind, relation)
        }

    def _describe(self, relation, kinds=None):
        kind = (kinds or self._kinds()).get(relation)
        if not kind:
            raise missing("Table", relation)
        name = ".".join('"' + part.replace('"', '""') + '"' for part in relation)
        return kind, [c[0] for c in self._duckdb.execute(f"from {name} limit 0").description]

    def _check_access(self, statement):
        if self._account.may(self._role, (), None, ("", "", "")):
            return
        verbs = rf"\b(DELETE FROM|INSERT INTO|UPDATE|FROM|JOIN) ({NAME} \. {NAME} \. {NAME})"
        for verb, path in re.findall(verbs, statement.shape):
            relation = statement.path(path)
            if relation[1] not in ("INFORMATION_SCHEMA", "ACCOUNT_USAGE"):
                privilege = "SELECT" if verb in ("FROM", "JOIN") else verb.split()[0]
                kind, _ = self._describe(relation)
                if not self._account.may(self._role, [privilege], kind, relation):
                    raise missing("Object", relation)

    def _information_schema(self, database, view):
        """fakesnow's lacks views, comments, owners and kinds, and hides nothing from a role."""
        (database,), account = path_of(database), self._account
        kinds = {r: kind for r, kind in self._kinds().items() if r[0] == database}
        place = "TABLE_CATALOG TABLE_SCHEMA TABLE_NAME"
        if view.lower() == "tables":
            rows = [
                (*r, *_table_type(kind), account.owner(r), account.comments[r].get(None))
                for r, kind in kinds.items()
            ]
            names = f"{place} TABLE_TYPE IS_DYNAMIC IS_ICEBERG TABLE_OWNER COMMENT"
            return self._offer("tables", names, rows)
        names = f"{place} COLUMN_NAME {_OF_A_COLUMN}"
        listed = self._duckdb.execute(
            f"select {names.replace(' ', ', ')} from _fs_global._fs_information_schema._fs_columns"
        ).fetchall()
        rows = [(*c, account.comments[c[:3]].get(c[3])) for c in listed if c[:3] in kinds]
        return self._offer("columns", f"{names} COMMENT", rows)

    def _with_references(self, sql):
        kinds, rows = self._kinds(), []

        def call(found):
            relation = path_of(Statement(found[2]).value("'0'"))
            _, columns = self._describe(relation, kinds)
            references = self._account.references(relation, columns if found[1] else None)
            rows.extend((found.start(), *reference) for reference in references)
            return f"(select * from SHIM_REFERENCES where POSITION_IN_SQL = {found.start()})"

        sql = _FUNCTION.sub(call, sql)
        self._offer(
            "references", f"POSITION_IN_SQL {_OF_A_TAG} APPLY_METHOD LEVEL COLUMN_NAME", rows
        )
        return sql

    def _require_usage(self):
        if not self._account.has(self._role, "ROLE", "ROLE", ("SNOWFLAKE", "GOVERNANCE_VIEWER")):
            raise missing("Schema", ("SNOWFLAKE", "ACCOUNT_USAGE"))

    def _policies(self):
        """The emulated account has no masking policy."""
        self._require_usage()
        names = "REF_DATABASE_NAME REF_SCHEMA_NAME REF_ENTITY_NAME REF_COLUMN_NAME"
        return self._offer("policies", f"{names} POLICY_KIND POLICY_STATUS", [])

    def _usage(self):
        self._require_usage()
        rows = [
            (*tag, value, *relation, None, "COLUMN" if column else "TABLE", column)
            for relation, tags in self._account.tags.items()
            for (column, tag), value in tags.items()
        ]
        names = "OBJECT_DATABASE OBJECT_SCHEMA OBJECT_NAME OBJECT_DELETED DOMAIN COLUMN_NAME"
        return self._offer("usage", f"{_OF_A_TAG} {names}", rows)

    def _offer(self, name, columns, rows):
        """Makes rows a table of this session's."""
        arrays = {}
        for position, column in enumerate(columns.split()):
            is_number = "POSITION" in column or column.startswith("NUMERIC")
            kind = pyarrow.int64() if is_number else pyarrow.string()
            arrays[column] = pyarrow.array([row[position] for row in rows], kind)
        self._duckdb.register(f"SHIM_{name.upper()}", pyarrow.table(arrays))
        return f"SHIM_{name.upper()}"


def _table_type(kind):
    is_plain = kind in ("TABLE", "DYNAMIC TABLE", "ICEBERG TABLE", "DYNAMIC ICEBERG TABLE")
    flags = ("YES" if word in kind else "NO" for word in ("DYNAMIC", "ICEBERG"))
    return "BASE TABLE" if is_plain else kind, *flags
