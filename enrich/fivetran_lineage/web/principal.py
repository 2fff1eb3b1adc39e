"""Who is asking, and what they may do."""

from enum import IntEnum
from typing import NamedTuple

from fivetran_lineage.io.errors import InputError


class Role(IntEnum):
    """Each may do all that the one before may."""

    VIEWER = 1
    STEWARD = 2
    ADMIN = 3


class Principal(NamedTuple):
    #: What the audit log calls them.
    name: str
    role: Role
    #: The schemas that they may see, as `schema` or `database.schema`, with `*` for any text.
    #: None is all of them.
    schemas: tuple[str, ...] | None = None


class Forbidden(InputError):
    """The principal's role does not allow it."""


def require(principal: Principal, role: Role) -> None:
    if principal.role < role:
        raise Forbidden(f"That needs the role {role.name.lower()}.")
