"""Where fakesnow itself differs from Snowflake, or is too slow for the tests."""

from string import Template

import pyarrow
from fakesnow import arrow, cursor
from fakesnow.variables import Variables
from sqlglot import exp, parse_one

_transform = cursor.FakeSnowflakeCursor._transform
_timestamp_struct = arrow.timestamp_to_sf_struct


def mend_fakesnow():
    # It takes a $ within a string for a session variable.
    Variables.inline_variables = lambda _, sql: sql
    # It puts the table's name into this string without escaping it.
    cursor.SQL_CREATED_TABLE = Template(cursor.SQL_SUCCESS)
    cursor.FakeSnowflakeCursor._transform = _transformed
    arrow.timestamp_to_sf_struct = _nullable_timestamps


def _nullable_timestamps(column):
    """It would send a null as the start of 1970."""
    struct, nulls = _timestamp_struct(column), pyarrow.array(column.is_null().to_pylist(), "bool")
    return pyarrow.StructArray.from_arrays(struct.flatten(), fields=list(struct.type), mask=nulls)


def _transformed(self, statement, params):
    if _inserts_constants(statement):  # None of its seventy passes would change the rows.
        rows = statement.expression.pop()
        statement = _transform(self, statement, params)
        statement.set("expression", rows)
        return statement
    if statement.find(exp.ParseJSON, exp.Explode):
        for node in reversed(list(statement.find_all(exp.Cast, exp.Typeof, exp.Explode))):
            _mend_json(node)
    return _transform(self, statement, params)


def _inserts_constants(statement):
    constants = (exp.Values, exp.Tuple, exp.Literal, exp.Null, exp.Boolean)
    return isinstance(statement, exp.Insert) and all(
        isinstance(node, constants) for node in statement.expression.walk()
    )


def _mend_json(node):
    if isinstance(node, exp.Typeof):  # It would say JSON of every value.
        node.replace(_filled("json_type(:x)", node.this))
    elif isinstance(node, exp.Explode):  # OUTER => TRUE would make no row of an empty input.
        if "outer => true" in node.sql("snowflake").lower():
            given = node.this.expression
            given.replace(_filled("if(json_array_length(:x) > 0, :x, '[null]'::json)", given))
    elif node.to.is_type(*exp.DataType.TEXT_TYPES):  # A JSON string would keep its quotes.
        text = "if(typeof(:x) = 'JSON', json_extract_string(:x::varchar, '$'), :x::varchar)"
        node.replace(_filled(text, node.this))


def _filled(template, value):
    tree = parse_one(template, read="snowflake")
    return tree.transform(lambda n: exp.paren(value) if isinstance(n, exp.Placeholder) else n)
