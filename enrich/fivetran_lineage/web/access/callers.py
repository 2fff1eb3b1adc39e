"""Who is calling, by a provider's claims or a machine's token, and what their grants add up to."""

import secrets
from collections.abc import Iterable, Mapping
from hashlib import sha256
from hmac import compare_digest
from typing import Any, NamedTuple

from fivetran_lineage.io.environment import read_variable
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.settings.portal import GrantSettings
from fivetran_lineage.web.principal import Forbidden, Principal, Role

_SHORTEST = 32


class Grant(NamedTuple):
    role: Role
    #: None is all of them.
    schemas: tuple[str, ...] | None = None


def grant_of(written: GrantSettings) -> Grant:
    return Grant(Role[written.role.upper()], written.schemas)


class Caller(NamedTuple):
    name: str
    grants: tuple[Grant, ...]
    #: What a write must repeat. None for a machine, whose token no browser sends unasked.
    csrf: str | None = None

    @property
    def highest_role(self) -> Role:
        return max(grant.role for grant in self.grants)

    def acting_as(self, needed: Role) -> Principal:
        """Reaches wherever they hold that role, with the highest role that holds in all of it.

        Joining the highest role to the widest schemas would make a viewer of everything, who is
        steward of one schema, steward of everything.
        """
        if needed > self.highest_role:
            raise Forbidden(f"That needs the role {needed.name.lower()}.")
        schemas = self._reach(needed)
        role = max(role for role in Role if self._reach(role) == schemas)
        return Principal(self.name, role, schemas)

    def _reach(self, role: Role) -> tuple[str, ...] | None:
        return _union(grant.schemas for grant in self.grants if grant.role >= role)


def _union(limits: Iterable[tuple[str, ...] | None]) -> tuple[str, ...] | None:
    names: set[str] = set()
    for schemas in limits:
        if schemas is None:
            return None
        names.update(schemas)
    return tuple(sorted(names))


def caller_from(
    claims: Mapping[str, Any], groups_claim: str, groups: Mapping[str, GrantSettings]
) -> Caller:
    name = _name(claims)
    if is_overage(claims, groups_claim):
        raise Forbidden(
            f"{name} is in too many groups for Entra ID to list. Have it send only the groups "
            "assigned to the application, or use app roles with `groups_claim: roles`."
        )
    sent = claims.get(groups_claim)
    if sent is None:
        raise Forbidden(
            f"The provider sent no `{groups_claim}` claim for {name}, so that user has no role "
            "here."
        )
    theirs = sent if isinstance(sent, list) else [sent]
    grants = tuple(grant_of(written) for group, written in groups.items() if group in theirs)
    if not grants:
        raise Forbidden(f"{name} is in no group that has a role here. Ask the portal's admin.")
    return Caller(name, grants, secrets.token_urlsafe())


def is_overage(claims: Mapping[str, Any], groups_claim: str) -> bool:
    """Past 200 groups, Entra ID sends a pointer to its Graph API in their place."""
    is_flagged = groups_claim == "groups" and bool(claims.get("hasgroups"))
    is_elsewhere = groups_claim in (claims.get("_claim_names") or ())
    return groups_claim not in claims and (is_flagged or is_elsewhere)


def _name(claims: Mapping[str, Any]) -> str:
    email = claims.get("email") if claims.get("email_verified") is not False else None
    for name in (claims.get("preferred_username"), email):
        # The audit log marks machines and other systems' users with a colon.
        if isinstance(name, str) and name.strip() and name.isprintable() and ":" not in name:
            return name.strip()
    return f"oidc:{claims['sub']}"


class Tokens:
    def __init__(self, machines: Mapping[str, GrantSettings]) -> None:
        self._callers: dict[bytes, Caller] = {}
        for name, written in machines.items():
            variable = f"LINEAGE_TOKEN_{name.upper()}"
            token = read_variable(variable) or ""
            if len(token) < _SHORTEST:
                raise InputError(
                    f"Set {variable} to a token of at least {_SHORTEST} characters, "
                    "such as `openssl rand -hex 32` prints."
                )
            if self.holder(token):
                raise InputError(f"{variable} repeats another machine's token. Give each its own.")
            self._callers[_digest(token)] = Caller(f"token:{name}", (grant_of(written),))

    def holder(self, token: str) -> Caller | None:
        """Compares digests, and all of them, so that its time tells neither length nor place."""
        sent = _digest(token)
        found = [caller for known, caller in self._callers.items() if compare_digest(known, sent)]
        return found[0] if found else None


def _digest(token: str) -> bytes:
    return sha256(token.encode()).digest()
