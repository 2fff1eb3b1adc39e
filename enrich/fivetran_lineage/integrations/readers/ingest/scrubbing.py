"""Takes out of a traced statement whatever may be a key or a password."""

import re
from collections.abc import Sequence
from dataclasses import replace

from fivetran_lineage.sql.literals import without_strings
from fivetran_lineage.sql.results import InputColumn, Statement
from fivetran_lineage.sql.secrets.scrubber import hashes, scrubbed

#: In a column's name: a call, or a quote that is no apostrophe.
MADE_OF_SQL = re.compile(r"\(|(?<!\w)'.*'", re.DOTALL)
_PLACE = re.compile(r"(?: in the statement)? at line \d+, column \d+(?:, near .*?['\"](?=: ))?")


def without_places(statement: Statement) -> Statement:
    """A syntax error quotes the text near it."""
    if not statement.gaps:
        return statement
    return replace(statement, gaps=tuple(_PLACE.sub("", gap) for gap in statement.gaps))


def without_values(statement: Statement, dialect: str) -> Statement:
    """Blanks the strings in expressions, and in the names that warehouses make of expressions."""

    def sources(each: Sequence[InputColumn]) -> tuple[InputColumn, ...]:
        return tuple(s._replace(expression=blanked(s.expression)) for s in each)

    def blanked(text: str) -> str:
        text = without_strings(text, dialect)
        return scrubbed(text, dialect) if hashes(text.lower()) else text  # A salt may be a number.

    def name(text: str) -> str:
        return blanked(text) if MADE_OF_SQL.search(text) else text

    columns = tuple(
        replace(c, name=name(c.name), sources=sources(c.sources)) for c in statement.columns
    )
    return replace(statement, columns=columns, table_sources=sources(statement.table_sources))
