"""The few small pages on the way in and out."""

from html import escape

from fastapi import HTTPException
from fastapi.responses import HTMLResponse

from fivetran_lineage.web.access.headers import STRICT_POLICY, hash_source

_STYLE = (
    ":root{color-scheme:light dark}"
    "body{font:16px/1.5 system-ui,sans-serif;max-width:32rem;margin:20vh auto;padding:0 1rem}"
)
_CARRY_FRAGMENT = "location.replace(document.links[0].href+encodeURIComponent(location.hash))"


class TokenNeeded(HTTPException):
    """A person has come to the front page without the token, and is answered with a page."""


def notice(
    title: str,
    text: str,
    status: int = 200,
    link: tuple[str, str] | None = ("/auth/login", "Sign in"),
) -> HTMLResponse:
    onward = f'<p><a href="{link[0]}">{link[1]}</a>' if link else ""
    return _page(title, f"<p>{escape(text)}{onward}", status)


def token_needed() -> HTMLResponse:
    page = _page(
        "This portal needs its token",
        "<p>Open the address that <code>lineage serve</code> printed in its terminal when it "
        "started. It ends in <code>?token=…</code>, and is new after each start."
        "<p>To share the portal, or to put it behind a proxy, set up sign-in under "
        "<code>portal</code> in <code>lineage.yml</code>.",
        401,
    )
    page.headers["WWW-Authenticate"] = "Bearer"
    return page


def relay(address: str) -> HTMLResponse:
    """Goes on to the address with the link's #fragment added, which a browser never sends."""
    link = f'<p><a href="{escape(address)}">Continue</a>'
    return _page("Signing in", f"{link}<script>{_CARRY_FRAGMENT}</script>", 200)


def _page(title: str, body: str, status: int) -> HTMLResponse:
    style, script = hash_source(_STYLE), hash_source(_CARRY_FRAGMENT)
    policy = f"{STRICT_POLICY}; style-src {style}; script-src {script}"
    return HTMLResponse(
        '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">'
        f"<title>{title}</title><style>{_STYLE}</style><h1>{title}</h1>{body}",
        status,
        {"Content-Security-Policy": policy},
    )
