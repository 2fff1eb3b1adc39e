"""Databricks' names and literals. It imports no driver."""

LEGACY_CATALOG = "hive_metastore"
#: It has every catalog's objects, so a catalog that is missing is no error.
VIEWS = "system.information_schema"
#: A statement may have 16 MiB, and escaping can double a list.
LIST_BYTES, LIST_ITEMS = 4_000_000, 10_000

_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\0": "\\u0000"})


def quote(*names: str) -> str:
    return ".".join("`" + name.replace("`", "``") + "`" for name in names)


def literal(text: str | None) -> str:
    """Spark puts a variable's value in place of `${name}`, even inside a literal."""
    return "null" if text is None else "'" + text.translate(_ESCAPES).replace("${", "$\\{") + "'"
