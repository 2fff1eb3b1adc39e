"""Where the portal may listen, and which hosts and origins it answers."""

import re

from starlette.requests import Request

from fivetran_lineage.io.environment import is_loopback
from fivetran_lineage.io.errors import InputError
from fivetran_lineage.settings.portal import PortalSettings
from fivetran_lineage.web.principal import Forbidden

_HOST = re.compile(r"(\[[0-9a-f:]+\]|[\w.-]+)(:\d{1,5})?")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip", "via")


def check_binding(settings: PortalSettings, host: str) -> None:
    # The settings allow no `url` without a way to sign in.
    if not is_loopback(host) and not settings.url:
        raise InputError(
            f"Other machines could reach '{host}', so set up sign-in first: in lineage.yml, give "
            "`portal` a `url`, and `oidc` or `tokens`. Or leave out --host."
        )


def check_host(request: Request, settings: PortalSettings) -> None:
    """Another site can point its own name at this machine, and so read it as its own."""
    if settings.url and request.scope["path"] == "/health":
        return  # A load balancer asks by IP address.
    written = _HOST.fullmatch(request.headers.get("host", "").lower())
    own = settings.url.host if settings.url else None
    if not written or not (is_loopback(written[1]) or written[1] == own):
        raise InputError("The portal does not answer to that host name. See `portal.url`.")


def check_origin(request: Request, settings: PortalSettings) -> None:
    headers = request.headers
    if request.method == "GET" and headers.get("sec-fetch-mode") == "navigate":
        return  # A link from elsewhere, or the way back from signing in.
    own = settings.origin or f"http://{headers.get('host', '').lower()}"
    is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    if is_foreign or headers.get("origin", own) != own:
        raise Forbidden("The portal does not answer requests from another site's pages.")


def is_from_this_machine(request: Request) -> bool:
    """A proxy on this machine would make everyone look local."""
    is_relayed = any(name in request.headers for name in _PROXY_HEADERS)
    return bool(request.client and is_loopback(request.client.host)) and not is_relayed
