"""How each warehouse reads names. Free of sqlglot, so that a warm run need not import it."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Rules:
    name: str
    #: How an unquoted name is stored.
    fold: Callable[[str], str] = str
    #: Whether "a" and "A" are two names.
    case_sensitive: bool = False
    #: Whether a select item can read the alias of an earlier one.
    lateral_aliases: bool = True
    #: The clauses that can read select aliases, though a column of the same name wins.
    aliases_after_columns: tuple[str, ...] = ("where", "group", "having", "qualify", "order")
    #: The clauses in which a select alias wins over a column.
    aliases_before_columns: tuple[str, ...] = ()
    #: Whether `a.b` can be the field b of the column a.
    dotted_fields: bool = True
    #: Whether a table's name, used as a value, is its whole row.
    whole_rows: bool = False
    #: Whether a date part is written as a bare word, as in `dateadd(day, 1, x)`.
    bare_date_parts: bool = True
    #: The schema in which temporary tables live, if they have one of their own.
    temporary_schema: str | None = None
    #: The functions without brackets that are reserved words, and so win over any column.
    keywords: tuple[str, ...] = ()
    #: The columns that a table may have though no catalog lists them.
    pseudo_columns: tuple[str, ...] = ()

    def stored(self, text: str, quoted: bool) -> str:
        return text if quoted and self.case_sensitive else self.fold(text)


_RULES = (
    Rules(
        "snowflake",
        fold=str.upper,
        case_sensitive=True,
        aliases_after_columns=("on", "where", "group", "having", "qualify"),
        aliases_before_columns=("order",),
        dotted_fields=False,
        pseudo_columns=(
            "metadata$action",
            "metadata$isupdate",
            "metadata$row_id",
            "metadata$filename",
        ),
    ),
    Rules(
        "duckdb",
        whole_rows=True,
        bare_date_parts=False,
        temporary_schema="temp",
        pseudo_columns=("rowid",),
    ),
    Rules(
        "bigquery",
        lateral_aliases=False,
        aliases_after_columns=(),
        aliases_before_columns=("group", "having", "qualify", "order"),
        whole_rows=True,
        temporary_schema="_session",
        pseudo_columns=("_table_suffix", "_partitiontime", "_partitiondate", "_file_name"),
    ),
    Rules(
        "postgres",
        fold=str.lower,
        case_sensitive=True,
        lateral_aliases=False,
        aliases_after_columns=("group",),
        dotted_fields=False,
        whole_rows=True,
        bare_date_parts=False,
        temporary_schema="pg_temp",
        keywords=("user", "current_role"),
        pseudo_columns=("ctid", "tableoid", "xmin", "xmax", "cmin", "cmax"),
    ),
    Rules(
        "redshift", fold=str.lower, temporary_schema="pg_temp", keywords=("user", "current_user_id")
    ),
    Rules(
        "databricks",
        aliases_after_columns=("group", "having", "qualify"),
        aliases_before_columns=("order",),
        temporary_schema="global_temp",
        pseudo_columns=("_metadata",),
    ),
)

DIALECTS = tuple(rules.name for rules in _RULES)

_BY_NAME = {rules.name: rules for rules in _RULES}
_BY_NAME["spark"] = _BY_NAME["databricks"]
_BY_NAME["tsql"] = Rules("tsql", keywords=("user",))
_BY_NAME["oracle"] = Rules("oracle", keywords=("user", "uid", "rownum", "rowid"))


def rules_for(dialect: str) -> Rules:
    """A dialect's rules. One that we do not know ignores case and accepts aliases widely."""
    return _BY_NAME.get(dialect) or Rules(dialect)
