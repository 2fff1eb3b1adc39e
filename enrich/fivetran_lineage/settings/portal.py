"""The `portal:` section of lineage.yml."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, HttpUrl, field_validator, model_validator

from fivetran_lineage.io.environment import is_loopback
from fivetran_lineage.settings.section import Name, Names, Section


def _secure(url: HttpUrl) -> HttpUrl:
    if url.scheme != "https" and not is_loopback(url.host or ""):
        raise ValueError("Start it with https://, since secrets travel to it")
    if url.username or url.password or url.query or url.fragment:
        raise ValueError("Write it with no login, query or fragment")
    return url


_Address = Annotated[HttpUrl, AfterValidator(_secure)]


class GrantSettings(Section):
    role: Literal["viewer", "steward", "admin"]
    #: None is all of them.
    schemas: Names | None = None

    @model_validator(mode="before")
    @classmethod
    def _role_alone(cls, value: object) -> object:
        return {"role": value} if isinstance(value, str) else value

    @field_validator("schemas", mode="before")
    @classmethod
    def _blank_is_not_all(cls, value: object) -> object:
        if value is None:
            raise ValueError("It is empty. Name at least one, or remove the line")
        return value


class OidcSettings(Section):
    issuer: _Address
    client_id: Name
    groups_claim: Name = "groups"


class PortalSettings(Section):
    #: Where users reach the portal.
    url: _Address | None = None
    oidc: OidcSettings | None = None
    #: By a group's name or id, as the provider sends it.
    groups: dict[Name, GrantSettings] = Field(default_factory=dict)
    #: By a machine's name. Its token is in the environment.
    tokens: dict[Name, GrantSettings] = Field(default_factory=dict)
    session_hours: float = Field(default=8, gt=0, le=720)
    #: For each user, token or unknown client's address.
    requests_per_minute: int = Field(default=6000, ge=1)

    @property
    def has_sign_in(self) -> bool:
        return bool(self.oidc or self.tokens)

    @property
    def origin(self) -> str | None:
        """The address as a browser writes it."""
        return str(self.url).rstrip("/") if self.url else None

    @field_validator("url")
    @classmethod
    def _has_no_path(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and url.path != "/":
            raise ValueError("The portal needs a host of its own, so write it with no path")
        return url

    @field_validator("tokens")
    @classmethod
    def _names_variables(cls, tokens: dict[str, GrantSettings]) -> dict[str, GrantSettings]:
        if not all(re.fullmatch(r"[a-z][a-z0-9_]*", name) for name in tokens):
            raise ValueError("Name each machine in lower-case letters, digits and _")
        return tokens

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.oidc and not self.url:
            raise ValueError("`oidc` needs `url`, the address to which the provider sends users")
        if self.oidc and not self.groups:
            raise ValueError("`oidc` needs `groups`, or nobody would have a role")
        if self.groups and not self.oidc:
            raise ValueError("`groups` needs `oidc`, which says who is in them")
        if self.url and not self.has_sign_in:
            raise ValueError("`url` needs `oidc` or `tokens`, so that callers sign in")
        return self
