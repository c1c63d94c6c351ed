"""A small OAuth provider on loopback. Its page has a link for each of its accounts."""

import base64
import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

CLIENT = {"client_id": "workbench", "client_secret": secrets.token_hex()}
ACCOUNTS = {
    "Ana": {"email": "ana@example.org", "email_verified": True},
    "Ben": {"email": "ben@example.org"},
    "A stranger": {"email": "<i>stranger</i>@example.org", "email_verified": True},
    "Not really Ana": {"email": "ana@example.org", "email_verified": False},
}


class Provider(ThreadingHTTPServer):
    """Ben is named by the user address, as in plain OAuth; the others by an OpenID token."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.codes, self.tokens, self.redirects = {}, {}, set()
        url = f"http://127.0.0.1:{self.server_port}"
        self.urls = {f"{name}_url": f"{url}/{name}" for name in ("authorize", "token", "user")}
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        if address.path == "/authorize":
            self._offer_accounts(dict(parse_qsl(address.query)))
        elif account := self.server.tokens.get(self.headers["Authorization"]):
            self._answer(200, json.dumps(ACCOUNTS[account]))
        else:
            self._answer(401, "{}")

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        account = self.server.codes.pop((form.get("code"), form.get("redirect_uri")), None)
        if account is None or not CLIENT.items() <= form.items():
            self._answer(400, json.dumps({"error": "invalid_grant"}))
            return
        granted = {"access_token": secrets.token_hex(), "token_type": "Bearer"}
        self.server.tokens[f"Bearer {granted['access_token']}"] = account
        if account != "Ben":
            claims = base64.urlsafe_b64encode(json.dumps(ACCOUNTS[account]).encode()).decode()
            granted["id_token"] = f"e30.{claims.rstrip('=')}.unsigned"
        self._answer(200, json.dumps(granted))

    def _offer_accounts(self, asked):
        self.server.redirects.add(back := asked["redirect_uri"])
        answers = {"Cancel": {"error": "access_denied"}}
        for account in ACCOUNTS:
            self.server.codes[code := secrets.token_hex(), back] = account
            answers[account] = {"code": code}
        links = (
            f'<p><a href="{back}?{urlencode(answer | {"state": asked["state"]})}">{text}</a>'
            for text, answer in answers.items()
        )
        self._answer(200, "".join(links), "text/html")

    def _answer(self, status, text, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
