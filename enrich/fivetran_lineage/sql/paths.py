"""The keys by which an expression takes a part out of a JSON document, a map or a struct."""

import re

from sqlglot import exp

from fivetran_lineage.sql.names import function_name

#: Their further arguments are further keys. Those of the others are types or defaults.
_TAKE_SEVERAL = ("jsonextract", "jsonextractscalar", "_path", "_path_text")
_KEY = re.compile(r'"([^"]+)"|\'([^\']+)\'|([^\s$.,/{}\[\]*"\'][^.,/{}\[\]"\']*)')
#: Anything else may be data and not the name of a field, and is not kept.
_NAME = re.compile(r"[^\W\d][\w -]{0,63}")


def keys_in(text: str) -> tuple[str, ...]:
    """Of `$.a[0].b`, `/a/0/b`, `{a,0,b}` or a bare key."""
    text = re.sub(r"^(lax|strict) +(?=\$)", "", text)
    keys = ("".join(groups).strip() for groups in _KEY.findall(text))
    return tuple(key for key in keys if _NAME.fullmatch(key))


def paths_taken(node: exp.Expr, arguments: list[exp.Expr]) -> list[tuple[str, ...]] | None:
    """`arguments` follow the document. None if the path is known only at run time."""
    name = function_name(node)
    if not name.endswith(_TAKE_SEVERAL):
        arguments = arguments[:1]
    if arguments and isinstance(arguments[0], exp.Array):
        parts = [_keys(each) for each in arguments[0].expressions]
        # Postgres spells one path as an array, and DuckDB several.
        if not name.startswith("jsonb"):
            return None if None in parts else [part or () for part in parts] or None
    else:
        parts = [_keys(each) for each in arguments]
    return None if None in parts else [tuple(key for part in parts for key in part or ())]


def _keys(node: exp.Expr) -> tuple[str, ...] | None:
    if isinstance(node, exp.JSONPath):
        names = (part.this for part in node.expressions if isinstance(part.args.get("this"), str))
        return tuple(key for name in names for key in keys_in(name))
    if isinstance(node, (exp.Literal, exp.Boolean)):
        return keys_in(node.name) if node.is_string else ()
    return None
