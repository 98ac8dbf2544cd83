"""Streamable HTTP: open on loopback, and anywhere else only with a token."""

import hmac
import ipaddress
from collections.abc import Sequence

from mcp.server import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

import fest_engine as fest

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
SHORTEST_TOKEN = 16


def http_app(server: MCPServer, host: str, public_names: Sequence[str] = ()) -> ASGIApp:
    """The application to serve at `host`. `public_names` are the host names that other computers reach it by."""
    secret = fest.load_settings().http_token
    token = secret.get_secret_value().strip() if secret else ""
    try:
        address = ipaddress.ip_address(host)
        local, everywhere = address.is_loopback, address.is_unspecified
    except ValueError:
        local, everywhere = host == "localhost", not host
    # A public name on a loopback address means that a proxy lets other computers in.
    if (token or public_names or not local) and len(token) < SHORTEST_TOKEN:
        raise fest.ConfigurationError(
            f"Set FEST_HTTP_TOKEN to a secret of at least {SHORTEST_TOKEN} characters. Without one, FEST serves this "
            "computer only: leave out --host and --public-name."
        )
    if everywhere and not public_names:
        raise fest.ConfigurationError(f"With --host {host}, give the name that clients will use as --public-name.")
    names = [*LOOPBACK_NAMES, *public_names, *([] if everywhere else [host])]
    hosts = [(f"[{name}]" if name.count(":") > 1 else name) + port for name in names for port in ("", ":*")]
    origins = [f"{scheme}://{name}" for name in hosts for scheme in ("http", "https")]
    checks = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)
    app = server.streamable_http_app(transport_security=checks)
    return _behind(token, app) if token else app


def _behind(token: str, app: ASGIApp) -> ASGIApp:
    """The SDK's own authentication is OAuth, which would send clients looking for an issuer that does not exist."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            scheme, _, offered = Headers(scope=scope).get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(offered.encode("latin-1"), token.encode()):
                refusal = PlainTextResponse(
                    "Send FEST_HTTP_TOKEN as a bearer token.", 401, {"WWW-Authenticate": "Bearer"}
                )
                return await refusal(scope, receive, send)
        return await app(scope, receive, send)

    return guarded
