"""The authorization code flow with an OpenID Connect provider, by Authlib."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from joserfc.errors import JoseError

from fivetran_lineage.io.environment import is_loopback, read_variable
from fivetran_lineage.io.errors import InputError, LineageError
from fivetran_lineage.settings.portal import OidcSettings
from fivetran_lineage.web.access.callers import is_overage
from fivetran_lineage.web.access.expiring import Expiring
from fivetran_lineage.web.principal import Forbidden

SECRET_VARIABLE = "LINEAGE_OIDC_CLIENT_SECRET"
SECONDS_TO_SIGN_IN = 600
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri", "userinfo_endpoint")
_OTHER_ISSUER = (
    "The provider calls itself by another address than `portal.oidc.issuer`. "
    "For Entra ID, write the tenant's id in it, not its name or `common`."
)
_CAUSES = {
    "mismatching_issuer": _OTHER_ISSUER,
    "invalid_client": f"The provider refused `portal.oidc.client_id` or {SECRET_VARIABLE}.",
}

log = logging.getLogger(__name__)


class ProviderFault(LineageError):
    """The provider is down, set up wrongly, or sent what cannot be trusted."""


class Attempt(NamedTuple):
    nonce: str
    code_verifier: str
    return_to: str


class Provider:
    def __init__(self, settings: OidcSettings, callback: str) -> None:
        if not (secret := read_variable(SECRET_VARIABLE)):
            raise InputError(f"`portal.oidc` needs the client's secret. Set {SECRET_VARIABLE}.")
        self.settings, self._callback = settings, callback
        self._issuer = str(settings.issuer).rstrip("/")
        self._attempts = Expiring[Attempt](SECONDS_TO_SIGN_IN)
        self._client: Any = OAuth().register(
            "provider",
            client_id=settings.client_id,
            client_secret=secret,
            server_metadata_url=f"{self._issuer}/.well-known/openid-configuration",
            client_kwargs={"code_challenge_method": "S256", "timeout": 10},
        )

    async def begin(self, browser: str, return_to: str) -> str:
        """The address at which to sign in. Only that browser can finish."""
        with _asking():
            # Okta's org server sends groups only if asked. Entra ID has no such scope.
            has_scope = "groups" in (await self._metadata()).get("scopes_supported", ())
            scope = "openid profile email" + " groups" * has_scope
            made = await self._client.create_authorization_url(self._callback, scope=scope)
        attempt = Attempt(made["nonce"], made["code_verifier"], return_to)
        self._attempts.put(f"{browser} {made['state']}", attempt)
        return str(made["url"])

    def resume(self, browser: str, state: str) -> Attempt:
        if attempt := self._attempts.pop(f"{browser} {state}"):
            return attempt
        raise Forbidden("This sign-in has expired, or began in another browser.")

    async def claims(self, attempt: Attempt, code: str) -> dict[str, Any]:
        with _asking():
            token = await self._client.fetch_access_token(
                self._callback, code=code, code_verifier=attempt.code_verifier
            )
            audience = {"aud": {"essential": True, "values": [self.settings.client_id]}}
            claims = await self._client.parse_id_token(token, attempt.nonce, audience)
            if not claims:
                raise ProviderFault("The provider sent no ID token.")
            wanted = self.settings.groups_claim
            is_thin = wanted not in claims and not is_overage(claims, wanted)
            if is_thin and "userinfo_endpoint" in await self._metadata():
                token["userinfo"] = claims  # Authlib checks that both are about one person.
                return {**await self._client.userinfo(token=token), **claims}
            return dict(claims)

    async def _metadata(self) -> dict[str, Any]:
        metadata: dict[str, Any] = await self._client.load_server_metadata()
        if str(metadata.get("issuer")).rstrip("/") != self._issuer:
            raise ProviderFault(_OTHER_ISSUER)
        places = [urlsplit(metadata[name]) for name in _ENDPOINTS if name in metadata]
        if not all(p.scheme == "https" or is_loopback(p.hostname or "") for p in places):
            raise ProviderFault("The provider names an endpoint that is not https.")
        return metadata


@contextmanager
def _asking() -> Iterator[None]:
    """Tells only the kind of fault: a provider's own words may quote the code or the secret."""
    try:
        yield
    except (AuthlibBaseError, JoseError) as error:
        log.warning("A sign-in failed: %s, %.40r.", type(error).__name__, error.error)
        unverified = "The provider's answer could not be verified."
        raise ProviderFault(_CAUSES.get(str(error.error), unverified)) from None
    except (httpx2.HTTPError, ValueError, TypeError, RuntimeError) as error:
        log.warning("A sign-in failed: %s.", type(error).__name__)
        raise ProviderFault("The provider at `portal.oidc.issuer` gave no usable answer.") from None
