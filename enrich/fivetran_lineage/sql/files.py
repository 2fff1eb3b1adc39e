"""Tells a file that stands where a table would."""

import re
from collections.abc import Sequence

_DUCKDB_FILE = re.compile(
    r".*\.(csv|tsv|parquet|json|jsonl|ndjson|xlsx|avro|arrow)(\.\w+)?|.*[/\\].*", re.IGNORECASE
)
#: A table's name in Spark can hold none of these.
_SPARK_PATH = re.compile(r"[/\\.:]")
_CREDENTIALS = re.compile(r"(?<=://)[^@/:]*:[^@]*@|\?\w+=.*")


def file_named(path: Sequence[str], dialect: str) -> str | None:
    """The file's address without credentials, if a name has the form of one."""
    name = path[-1]
    if dialect in ("databricks", "spark"):
        # What stands before it is a format, and any library can add one.
        is_file = len(path) == 2 and bool(_SPARK_PATH.search(name))
    elif dialect == "duckdb":
        is_file = len(path) == 1 and bool(_DUCKDB_FILE.fullmatch(name))
    else:
        is_file = dialect == "snowflake" and path[0].startswith("@")
        name = ".".join(path) if is_file else name
    return _CREDENTIALS.sub("", name) if is_file else None
