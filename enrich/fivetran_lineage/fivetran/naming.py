"""Fivetran's rules for naming what it lands. They cannot be undone, only applied and compared."""

import re
from functools import cache

from anyascii import anyascii

_DATABASES = re.compile(
    r"postgres|mysql|maria|aurora|sql_server|azure_sql|sqlserver|oracle|db2|mongo|documentdb|"
    r"cosmos|cockroach|dynamodb|hana|teradata|_db$"
)
_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=\D)|(?<=\D)(?=\d)")


def is_database(service: str) -> bool:
    """A database connector lands each source schema in `<connection>_<schema>`."""
    return bool(_DATABASES.search(service))


def is_system_column(name: str) -> bool:
    """Fivetran makes these itself, so they have no source."""
    return name.lower().startswith("_fivetran_") or name.lower() == "ctid_fivetran_id"


def application_name(name: str) -> str:
    """`SLAExpirationDate__c` lands as `slaexpiration_date_c`, and `Address1` as `address_1`."""
    return _guarded(re.sub("_+", "_", _BOUNDARY.sub("_", _ascii(name))))


def database_name(name: str) -> str:
    """Database connectors split neither words nor digits."""
    return _guarded(_ascii(name))


@cache
def landed_names(name: str) -> tuple[str, ...]:
    """Each name, in lower case, under which a source's table or column may have landed."""
    split = application_name(name)
    as_table = re.sub("^_+(?=[a-z])", "", split)
    return tuple(dict.fromkeys((name.lower(), split, database_name(name), as_table)))


def _ascii(name: str) -> str:
    transliterated = "".join(anyascii(c) if c.isalpha() else c for c in name)
    return re.sub(r"[^A-Za-z0-9_]", "_", transliterated)


def _guarded(name: str) -> str:
    return ("_" + name if name[:1].isdigit() else name).lower()
