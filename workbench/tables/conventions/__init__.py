"""Settling a table's conventions: which decimal mark, and which order of day, month and year."""

from workbench.tables.conventions.day_orders import usual_days
from workbench.tables.conventions.settling import Context, Survey, given_conventions, settle

__all__ = ["Context", "Survey", "given_conventions", "settle", "usual_days"]
