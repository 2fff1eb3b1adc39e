"""What fakesnow lacks of an account: comments, tags, kinds of table, and privileges.

The rules and limits are from Snowflake's documentation. A relation or a tag is its path, a tuple.
"""

import re
from collections import defaultdict

from tests.support.snowflake_ddl import NAME, PATH, TEXT, Refusal, Statement

#: dbt's role. It owns whatever `owners` does not name, and all that it owns it may use.
BUILDER = "TRANSFORMER"
ADMIN = "ACCOUNTADMIN"

_KINDS = "(?:DYNAMIC |ICEBERG |EXTERNAL )?TABLE|(?:MATERIALIZED )?VIEW"
_PRIVILEGES = {
    "ACCOUNT": {"APPLY TAG"},
    "WAREHOUSE": {"USAGE"},
    "DATABASE": {"USAGE"},
    "SCHEMA": {"USAGE", "CREATE TAG"},
    "TAG": {"APPLY"},
    "TABLE": {"SELECT", "INSERT", "UPDATE", "DELETE", "REFERENCES"},
    "ICEBERG TABLE": {"SELECT", "INSERT", "UPDATE", "DELETE", "REFERENCES"},
    "DYNAMIC TABLE": {"SELECT", "MONITOR", "OPERATE"},
    "EXTERNAL TABLE": {"SELECT", "REFERENCES"},
    "VIEW": {"SELECT", "REFERENCES"},
    "MATERIALIZED VIEW": {"SELECT", "REFERENCES"},
}


class Account:
    def __init__(self):
        #: Every edition has tags. Without them, it stands for an account that refuses anyway.
        self.has_tags, self.database_kind = True, "STANDARD"
        #: The reference leaves open which of its two ALTERs a dynamic Iceberg table takes.
        self.dynamic_iceberg_is = "DYNAMIC TABLE"
        #: The information schema refuses an answer of more rows.
        self.row_limit = None
        #: By dotted name. The emulator has only tables and views, so these stand for the rest.
        self.kinds, self.owners = {}, {}
        self.comments, self.tags = defaultdict(dict), defaultdict(dict)
        self.tag_owners = {("SNOWFLAKE", "CORE", f"{n}_CATEGORY"): ADMIN for n in _CATEGORIES}
        #: Of role, privilege, kind of object and path. A path of a schema means all within.
        self.grants = set()

    def owner(self, relation):
        return self.owners.get(".".join(relation), BUILDER)

    def acts_as(self, role, other):
        return role in (other, ADMIN) or (role, "ROLE", "ROLE", (other,)) in self.grants

    def has(self, role, privilege, kind, path=()):
        held = {(role, privilege, kind, path), (role, privilege, kind, path[:2])} & self.grants
        return role == ADMIN or bool(held)

    def may(self, role, privileges, kind, relation):
        """Whether it holds any one of them."""
        if role == BUILDER or self.acts_as(role, self.owner(relation)):
            return True
        kind = _granted_as(kind)
        in_reach = self.has(role, "USAGE", "DATABASE", relation[:1]) and self.has(
            role, "USAGE", "SCHEMA", relation[:2]
        )
        return in_reach and any(self.has(role, each, kind, relation) for each in privileges)

    def sees(self, role, kind, relation):
        return self.may(role, _PRIVILEGES[_granted_as(kind)], kind, relation)

    def forget(self, relation):
        self.comments.pop(relation, None)
        self.tags.pop(relation, None)

    def carry_out(self, role, statement, describe):
        """False if the statement is the emulator's. `describe` gives a kind and its columns."""
        if found := statement.match(rf"ALTER ({_KINDS}) ({PATH}) ((?:ALTER|MODIFY|UN|SET).*)"):
            self._alter(role, statement, describe, *found.groups())
        elif found := statement.match(rf"COMMENT ON ({_KINDS}) ({PATH}) IS ({TEXT})"):
            self._alter(role, statement, describe, found[1], found[2], f"SET COMMENT = {found[3]}")
        elif found := statement.match(rf"CREATE TAG IF NOT EXISTS ({PATH})( COMMENT = {TEXT})?"):
            self._create_tag(role, statement.path(found[1]))
        elif found := statement.match(rf"GRANT (.*) TO ROLE ({NAME})"):
            self.grants |= set(self._grants(statement, found[1], statement.value(found[2])))
        else:
            return bool(statement.match(rf"CREATE ROLE IF NOT EXISTS {NAME}"))
        return True

    def shown_tags(self, schema):
        self._require_tags()
        return [tag[2] for tag in self.tag_owners if tag[:2] == schema]

    def references(self, relation, columns):
        """Of the relation itself, or of its columns, which inherit the relation's."""
        self._require_tags()
        tags = self.tags[relation]
        for (column, tag), value in tags.items():
            if (column is None) == (columns is None):
                yield *tag, value, "MANUAL", "COLUMN" if column else "TABLE", column
            elif column is None:
                heirs = (name for name in columns if (name, tag) not in tags)
                yield from ((*tag, value, "INHERITED", "TABLE", name) for name in heirs)

    def _alter(self, role, statement, describe, verb, path, action):
        relation = statement.path(path)
        kind, columns = describe(relation)
        comments, tags = statement.comment_changes(action), statement.tag_changes(action)
        changes = comments or tags
        if not changes:
            raise Refusal(1003, f"SQL compilation error: syntax error in {action}")
        kind = self.dynamic_iceberg_is if kind == "DYNAMIC ICEBERG TABLE" else kind
        if kind == "ICEBERG TABLE" and (verb != kind or statement.shape.startswith("COMMENT")):
            raise Refusal(91367, f"The table {relation[2]} is an Iceberg table.")
        if verb != _verb(kind, of_own_comment=bool(comments) and comments[0][0] is None):
            raise Refusal(2203, f"Object found is of type '{kind}', not specified type '{verb}'.")
        if unknown := {change[0] for change in changes} - {None, *columns}:
            raise Refusal(904, f"SQL compilation error: invalid identifier '{min(unknown)}'")
        if tags:
            return self._set_tags(role, relation, tags)
        if any(text is None and not _can_unset(kind, column) for column, text in comments):
            raise Refusal(1003, "SQL compilation error: syntax error, unexpected 'UNSET'.")
        if not self.acts_as(role, self.owner(relation)):
            raise _denied("table", relation)
        return self.comments[relation].update(comments)

    def _set_tags(self, role, relation, changes):
        self._require_tags()
        anywhere = self.has(role, "APPLY TAG", "ACCOUNT")
        for _, tag, value in changes:
            owner = self.tag_owners.get(tag)
            may_apply = anywhere or self.acts_as(role, owner) or self.has(role, "APPLY", "TAG", tag)
            if not (owner and may_apply):
                raise missing("Tag", tag)
            if len(value or "") > 256:
                raise Refusal(1, "A tag's value may have 256 characters at most.")
        if not (anywhere or self.acts_as(role, self.owner(relation))):
            raise _denied("table", relation)
        if len(changes) > 100:
            raise Refusal(1, "A statement may make 100 tag associations at most.")
        merged = self.tags[relation] | {(column, tag): value for column, tag, value in changes}
        after = {key: value for key, value in merged.items() if value is not None}
        for of_columns in (False, True):
            if len({tag for column, tag in after if bool(column) == of_columns}) > 50:
                raise Refusal(1, "A table, or its columns together, may have 50 tags at most.")
        self.tags[relation] = after

    def _create_tag(self, role, tag):
        self._require_tags()
        if not (self.acts_as(role, BUILDER) or self.has(role, "CREATE TAG", "SCHEMA", tag[:2])):
            raise _denied("schema", tag[:2])
        self.tag_owners.setdefault(tag, role)

    def _grants(self, statement, what, role):
        if found := re.fullmatch(rf"(?:DATABASE )?ROLE ({PATH})", what):
            yield role, "ROLE", "ROLE", statement.path(found[1])
            return
        many = rf"(?:ALL|FUTURE) ({_KINDS})S IN (?:SCHEMA|DATABASE)"
        found = re.fullmatch(rf"(.+) ON (?:{many}|({'|'.join(_PRIVILEGES)}))(?: ({PATH}))?", what)
        kind = found and (found[2] or found[3])
        if not found or not _PRIVILEGES[kind].issuperset(found[1].split(" , ")):
            raise Refusal(1003, f"SQL compilation error: cannot grant {what}")
        path = statement.path(found[4]) if found[4] else ()
        if kind == "TAG" and path not in self.tag_owners:
            raise missing("Tag", path)
        yield from ((role, privilege, kind, path) for privilege in found[1].split(" , "))

    def _require_tags(self):
        if not self.has_tags:
            raise Refusal(2, "Unsupported feature 'TAG'.")


_CATEGORIES = ("SEMANTIC", "PRIVACY")


def path_of(name):
    """A name that is passed to a function as a string."""
    statement = Statement(name)
    return statement.path(statement.shape)


def missing(kind, path):
    name = ".".join(path)
    return Refusal(
        2003, f"SQL compilation error:\n{kind} '{name}' does not exist or not authorized."
    )


def _denied(kind, path):
    message = (
        f"SQL access control error:\nInsufficient privileges to operate on {kind} '{path[-1]}'"
    )
    return Refusal(3001, message)


def _granted_as(kind):
    return "DYNAMIC TABLE" if kind == "DYNAMIC ICEBERG TABLE" else kind


def _verb(kind, of_own_comment):
    if kind == "MATERIALIZED VIEW" and not of_own_comment:
        return "VIEW"
    return "TABLE" if kind == "EXTERNAL TABLE" else kind


def _can_unset(kind, column):
    """Whether the reference gives UNSET COMMENT for it."""
    return not kind.endswith("VIEW") if column else kind != "ICEBERG TABLE"
