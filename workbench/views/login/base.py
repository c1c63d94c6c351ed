"""What the workbench's own login and Panel's have in common."""

import logging
from abc import ABC, abstractmethod

from tornado.httputil import HTTPServerRequest

from workbench.errors import WorkbenchError

# Visitors are not told the cause, which may name a path or a user.
BROKEN = "This workbench is closed until its login is set up properly. The server's log says why"


class Login(ABC):
    """Tells who is signed in, from a cookie."""

    cookie_name: str
    _reported = ""

    @abstractmethod
    def check(self) -> None:
        """Raise a WorkbenchError if the login is set up so that it cannot be trusted."""

    @abstractmethod
    def _name_of(self, cookie: str) -> str | None:
        """Return whose cookie this is, if it still holds."""

    def cookie_in(self, request: HTTPServerRequest) -> str:
        cookie = request.cookies.get(self.cookie_name)
        return "" if cookie is None else cookie.value

    def name_of(self, cookie: str) -> str | None:
        """Return who is signed in with this cookie. Nobody is while the login is broken."""
        try:
            self.check()
            return self._name_of(cookie) if cookie else None
        except WorkbenchError as error:
            self._report(error)
            return None

    def is_broken(self) -> bool:
        try:
            self.check()
        except WorkbenchError as error:
            self._report(error)
            return True
        self._reported = ""
        return False

    def _report(self, error: WorkbenchError) -> None:
        if str(error) != self._reported:
            self._reported = str(error)
            logging.getLogger("workbench").warning("The workbench lets nobody in. %s", error)
