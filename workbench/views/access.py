"""Who may see data: someone who is signed in, or, if there is no login, someone at this machine.

Every view asks before it is drawn, so a pane in a user's own served layout is closed too.
"""

import os
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import panel as pn
from bokeh.application import Application
from bokeh.application.handlers import Handler
from bokeh.document import Document
from tornado.httputil import HTTPServerRequest
from tornado.web import HTTPError

from workbench.views.login import lockout
from workbench.views.login.base import BROKEN, Login
from workbench.views.login.panel_login import PanelLogin
from workbench.views.private_hooks import request_of

# A proxy connects from this machine on behalf of someone who may be anywhere.
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")
_OTHER_ACCOUNT = "Without a login, this workbench is closed to other accounts on its machine"
_UNKNOWN_VISITOR = "This workbench is closed, as it cannot tell who visits it on this server"
_OPEN_PROVIDER = (
    "This workbench is closed, as anyone can get an account at its OAuth provider. "
    "Name its users with `workbench serve --oauth`, or set pn.config.authorize_callback"
)
_REFUSAL_PAGE = """{% block inner_body %}
<p role="alert" style="margin: 2em; font: 16px system-ui, sans-serif">{{ refusal | e }}.</p>
{% endblock %}"""


@dataclass(frozen=True)
class SignedIn:
    """The person whom a tab is served to."""

    name: str
    sign_out_url: str


class Gate(Handler):
    """Admits or refuses each request for an application's page, and each of its websockets."""

    def __init__(self, login: Login | None, sign_out_url: str | None) -> None:
        super().__init__()
        self.login, self.sign_out_url = login, sign_out_url or "/logout"

    @classmethod
    def of(cls, document: Document) -> "Gate":
        """Return the gate of a document's application, which its first visitor puts there."""
        context = document.session_context
        application: Application = context.server_context.application_context.application
        for handler in application.handlers:
            if isinstance(handler, cls):
                return handler
        application.add(gate := cls(PanelLogin.of(application), context.logout_url))
        return gate

    def admit(self, request: HTTPServerRequest, document: Document | None = None) -> str | None:
        """Return why this request gets no data, or None if it does while its sign-in lasts."""
        if self.login is None:
            return refusal(request) or (
                _OTHER_ACCOUNT if _is_from_another_account(request) else None
            )
        if self.login.is_broken():
            return BROKEN
        if self.name_in(request) is None:
            return f"You are not signed in. Go to {self.sign_out_url}, and sign in from there"
        lockout.watch(self.login, request, document)
        return None

    def name_in(self, request: HTTPServerRequest) -> str | None:
        return None if self.login is None else self.login.name_of(self.login.cookie_in(request))

    def process_request(self, request: HTTPServerRequest) -> dict[str, Any]:
        if (reason := self.admit(request)) is not None:
            if (socket := lockout.websocket_of(request)) is not None:
                socket.close()  # it is already open, so no error would reach it
            raise HTTPError(403, reason=reason)
        return {}

    def modify_document(self, doc: object) -> None:
        """The gate adds nothing to the page."""


def guard(document: Document | None) -> str | None:
    """Return why this document's visitor is refused, if they are. Later ones meet the Gate."""
    if document is None or not is_served(document):
        return None
    reason = _admit(document)
    # The page has to say why, as its websocket would be refused. A reused page is for others too.
    if reason is not None and not pn.config.reuse_sessions:
        document.template = _REFUSAL_PAGE
        document.template_variables["refusal"] = reason
    return reason


def _admit(document: Document) -> str | None:
    if (request := request_of(document)) is None:
        return _UNKNOWN_VISITOR
    gate = Gate.of(document)
    # An app may set its callback for one session, where the gate would not see it.
    if isinstance(gate.login, PanelLogin) and gate.login.admits_the_public:
        return _OPEN_PROVIDER
    return gate.admit(request, document)


def signed_in(document: Document | None) -> SignedIn | None:
    """Return who is signed in to this document's tab, if anyone."""
    if document is None or not is_served(document) or (request := request_of(document)) is None:
        return None
    gate = Gate.of(document)
    return None if (name := gate.name_in(request)) is None else SignedIn(name, gate.sign_out_url)


def is_served(document: Document | None) -> bool:
    """Return whether there is a visitor: a notebook, a script or a server's trial run has none."""
    context = None if document is None else document.session_context
    return context is not None and context.server_context is not None


def refusal(request: HTTPServerRequest) -> str | None:
    """Return why a server without a login gives this request no data, or None if it does."""
    headers = request.headers
    if not is_loopback(request.remote_ip) or any(name in headers for name in _PROXY_HEADERS):
        cause = "visitors who are not on its machine"
    elif not is_loopback(urlsplit(f"//{request.host}").hostname):
        cause = "requests for any host but localhost"
    elif made_by_another_site(request):
        cause = "requests made by other sites"
    else:
        return None
    return f"Without a login, this workbench is closed to {cause}"


def made_by_another_site(request: HTTPServerRequest) -> bool:
    headers = request.headers
    if "Origin" in headers:
        return headers["Origin"].lower() != f"{request.protocol}://{request.host}".lower()
    # Scripts, images and frames are fetched with no Origin. Following a link is harmless.
    embedded = headers.get("Sec-Fetch-Dest", "document") != "document"
    return embedded and headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")


def _is_from_another_account(request: HTTPServerRequest) -> bool:
    """Linux lists the owner of each connection. Root could read the table's file anyway."""
    tables = [path for path in (Path("/proc/net/tcp"), Path("/proc/net/tcp6")) if path.exists()]
    stream = request.server_connection.stream  # type: ignore[attr-defined]
    if stream.closed():  # a page's own request, long after; its websocket was checked too
        return False
    ports = request.server_connection.context.address[1], stream.socket.getsockname()[1]  # type: ignore[attr-defined]
    ends = tuple(f":{port:04X}" for port in ports)
    rows = (line.split() for table in tables for line in table.read_text().splitlines()[1:])
    owners = {int(row[7]) for row in rows if (row[1][-5:], row[2][-5:]) == ends}
    return bool(owners - {0, os.geteuid()})


def is_loopback(host: str | None) -> bool:
    if host == "localhost":
        return True
    try:
        address = ip_address(host or "")
    except ValueError:
        return False
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback
