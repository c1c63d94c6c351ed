"""Serialised data: the only form in which anything is stored."""

from typing import Any, TypeAlias

Serialised: TypeAlias = dict[str, Any]
"""Nested dicts and lists of JSON scalars, numeric NumPy arrays and pandas frames."""
