"""`workbench serve --oauth FILE`: a provider says who someone is, and the file who may enter."""

import secrets
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from panel.auth import AUTH_COOKIES, GenericLoginHandler
from panel.util import decode_token

from workbench.errors import WorkbenchError
from workbench.server.login import SIGN_IN_PATH, FileLogin, Page
from workbench.views.access import is_loopback
from workbench.views.login.users import check_names, read_settings

_URLS = ("authorize_url", "token_url", "user_url")
_DEFAULTS = {"scope": "openid email", "name_field": "email"}
_TEXTS = ("client_id", "client_secret", *_URLS, *_DEFAULTS)


class OAuthLogin(FileLogin):
    """The provider's settings are those at the start. The users are those now in the file."""

    def users(self) -> dict[str, str]:
        settings = _read(self.path)
        return dict.fromkeys(settings["users"], settings["token_url"])

    def sign_in_page(self) -> type[Page]:
        return _ProviderPage

    def server_options(self) -> dict[str, Any]:
        settings = _read(self.path)
        return super().server_options() | {
            "oauth_key": settings["client_id"],
            "oauth_secret": settings["client_secret"],
            "oauth_jwt_user": settings["name_field"],
            "oauth_extra_params": {name.upper(): settings[name] for name in _URLS}
            | {"scope": settings["scope"].split()},
            "cookie_secret": secrets.token_urlsafe(32),  # only for the trip to the provider
        }


class _ProviderPage(Page, GenericLoginHandler):
    """Panel talks to the provider. Its cookies are held back, so no token reaches the browser."""

    def prepare(self) -> None:
        super().prepare()
        self._held: dict[str, Any] = {}
        self.request.arguments["next"] = [self.destination().encode()]

    def set_secure_cookie(self, name: str, value: Any, *more: Any, **rest: Any) -> None:  # type: ignore[override]
        if name in AUTH_COOKIES:
            self._held[name] = value
        else:
            super().set_secure_cookie(name, value, *more, **rest)

    async def get_authenticated_user(self, redirect_uri: str, **trip: Any) -> str | None:
        origin = self.login.public_url or f"{self.request.protocol}://{self.request.host}"
        name = await super().get_authenticated_user(origin + SIGN_IN_PATH, **trip)
        if name is None:
            return None
        name, claims = str(name), decode_token(self._held["id_token"])
        if name == claims.get("email") and claims.get("email_verified") in (False, "false"):
            raise _RefusedError(f"The provider has not verified the address {name}.")
        if name not in self.login.users():
            raise _RefusedError(f"{name} is not among the users of this workbench.")
        self.login.sign_in(self, name)
        return name

    def log_exception(self, kind: Any, error: Any, trace: Any) -> None:
        if not isinstance(error, _RefusedError):
            super().log_exception(kind, error, trace)

    def write_error(self, status_code: int, **details: Any) -> None:
        _, error, _ = details.get("exc_info", (None, None, None))
        if isinstance(error, _RefusedError):
            self.show(str(error), 403)
        else:
            self.show("The provider did not sign you in. The server's log says why.", status_code)


class _RefusedError(Exception):
    """The provider knows the visitor, but they may not enter."""


def _read(path: Path) -> dict[str, Any]:
    settings: dict[str, Any] = _DEFAULTS | read_settings(path)
    if unknown := sorted(settings.keys() - {"users", *_TEXTS}):
        raise WorkbenchError(
            f"{path} has no use for {unknown[0]!r}: it takes users, {', '.join(_TEXTS)}."
        )
    for name in _TEXTS:
        if not isinstance(settings.get(name), str) or not settings[name].strip(". "):
            raise WorkbenchError(f"{path} needs {name!r}, in quotes.")
    for name in _URLS:
        if not _is_private(settings[name]):
            raise WorkbenchError(f"{path} needs an https:// address for {name!r}.")
    if not isinstance(settings.get("users"), list):
        raise WorkbenchError(f"{path} needs 'users': a list of those who may enter.")
    check_names(settings["users"], str(path))
    return settings


def _is_private(url: str) -> bool:
    """Return whether nobody can listen in on the way to this address."""
    try:
        scheme, host = (parts := urlsplit(url)).scheme, parts.hostname
    except ValueError:
        return False
    return bool(host) and (scheme == "https" or (scheme == "http" and is_loopback(host)))
