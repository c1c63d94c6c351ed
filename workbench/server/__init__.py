"""Serving the app: who may connect, which projects are open, and whose tab is whose."""

from workbench.server.launch import serve
from workbench.server.tabs import app

__all__ = ["app", "serve"]
