"""Who may see data: someone at this machine, or someone who has passed Panel's login.

Every view asks before it is drawn, so a pane in a user's own served layout is closed too.
"""

from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

import panel as pn
from bokeh.application import Application
from bokeh.application.handlers import Handler
from bokeh.document import Document
from tornado.httputil import HTTPServerRequest
from tornado.web import HTTPError, decode_signed_value

# A proxy connects from this machine on behalf of someone who may be anywhere.
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")


class Gate(Handler):
    """Bokeh shows its handlers each request for the page, and Panel each websocket as well."""

    @classmethod
    def install(cls, application: Application) -> None:
        if not any(isinstance(handler, cls) for handler in application.handlers):
            application.add(cls())

    def process_request(self, request: HTTPServerRequest) -> dict[str, Any]:
        if (reason := refusal(request)) is not None:
            raise HTTPError(403, reason=reason)
        return {}

    def modify_document(self, doc: object) -> None:
        """The gate adds nothing to the page."""


def guard(document: Document | None) -> str | None:
    """Why the visitor of this document is refused, if they are. Later ones meet the Gate."""
    if (request := request_of(document)) is None:
        return None
    assert document is not None
    Gate.install(document.session_context.server_context.application_context.application)
    return refusal(request)


def request_of(document: Document | None) -> HTTPServerRequest | None:
    """What a visitor sent, or None in a notebook, a script or a server's own trial run."""
    context = None if document is None else document.session_context
    if context is None or context.server_context is None:
        return None
    # The public request takes its headers from a token, which a client can write itself.
    return getattr(context.request, "_request", None)


def refusal(request: HTTPServerRequest) -> str | None:
    """Why this request gets no data, or None if it may."""
    if signed_in_name(request) is not None:
        return None
    headers = request.headers
    if not _is_loopback(request.remote_ip) or any(name in headers for name in _PROXY_HEADERS):
        cause = "visitors who are not on its machine"
    elif not _is_loopback(urlsplit(f"//{request.host}").hostname):
        cause = "requests for any host but localhost"
    elif _made_by_another_site(request):
        cause = "requests made by other sites"
    else:
        return None
    return f"Without a login, this workbench is closed to {cause}"


def signed_in_name(request: HTTPServerRequest) -> str | None:
    """Only Panel's login can sign this cookie. A guest has none."""
    cookie, secret = request.cookies.get("user"), pn.config.cookie_secret
    if cookie is None or not secret:
        return None
    name = decode_signed_value(secret, "user", cookie.value, max_age_days=pn.config.oauth_expiry)
    return None if name is None else name.decode()


def _made_by_another_site(request: HTTPServerRequest) -> bool:
    headers = request.headers
    if "Origin" in headers:
        return headers["Origin"].lower() != f"{request.protocol}://{request.host}".lower()
    # Scripts, images and frames are fetched with no Origin. Following a link is harmless.
    embedded = headers.get("Sec-Fetch-Dest", "document") != "document"
    return embedded and headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")


def _is_loopback(host: str | None) -> bool:
    if host == "localhost":
        return True
    try:
        address = ip_address(host or "")
    except ValueError:
        return False
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback
