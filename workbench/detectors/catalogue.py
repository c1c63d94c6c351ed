"""PyOD detectors as a name and JSON parameters, and back.

A stored name is only looked up in PyOD's own catalogue, so a file cannot choose what to import.
"""

import importlib
import inspect
from collections.abc import Mapping
from copy import deepcopy
from functools import cache
from typing import Any

import numpy as np

from workbench.errors import WorkbenchError

NESTED = "pyod detector"
"""The key under which a parameter that is itself a detector is stored."""
OPAQUE = "python object"
"""The key that stands for a parameter with no JSON form, such as a function."""


def pyod_catalogue() -> tuple[str, ...]:
    """Return the names of PyOD's detectors for tables. Some need another package, such as torch."""
    return tuple(sorted(_class_paths()))


def describe_pyod(detector: Any) -> tuple[str, dict[str, Any]]:
    """Return a PyOD detector's name, and its parameters that are not the default, as JSON."""
    if not _is_pyod(detector):
        # scikit-learn's detectors look alike, but score the other way round.
        raise WorkbenchError(f"A {type(detector).__name__} is not a PyOD detector.")
    kind = type(detector)
    name = kind.__name__
    if _class_paths().get(name) not in (None, f"{kind.__module__}.{name}"):
        name = f"Custom{name}"
    return name, {key: to_json(value) for key, value in _changed_params(detector).items()}


def build(name: str, params: Mapping[str, Any], seed: int, original: Any = None) -> Any:
    """Return a new detector. `original`, which is left alone, supplies what JSON cannot hold."""
    kind = _find_class(name) if original is None else type(original)
    own = {} if original is None else _changed_params(original)
    arguments = deepcopy(own) | {
        key: _from_json(value, seed)
        for key, value in params.items()
        if key not in own or to_json(own[key]) != value
    }
    if "random_state" in inspect.signature(kind).parameters and "random_state" not in arguments:
        arguments["random_state"] = seed
    if name == "LSCP" and "detector_list" not in arguments:  # it has no default of its own
        arguments["detector_list"] = [build("LOF", {"n_neighbors": k}, seed) for k in (10, 20, 35)]
    return kind(**arguments)


def to_json(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {key: to_json(item) for key, item in value.items()}
    if _is_pyod(value):
        return {NESTED: list(describe_pyod(value))}
    return {OPAQUE: type(value).__name__}


def _from_json(value: Any, seed: int) -> Any:
    if isinstance(value, list):
        return [_from_json(item, seed) for item in value]
    if not isinstance(value, Mapping):
        return value
    if OPAQUE in value:
        raise WorkbenchError(
            f"One of its parameters was a {value[OPAQUE]}, which cannot be saved: add it again."
        )
    if NESTED in value:
        name, params = value[NESTED]
        return build(name, params, seed)
    return {key: _from_json(item, seed) for key, item in value.items()}


def _changed_params(detector: Any) -> dict[str, Any]:
    changed = {}
    for name, parameter in inspect.signature(type(detector)).parameters.items():
        value = getattr(detector, name, parameter.default)
        is_plain = isinstance(value, int | float | str)
        if value is not parameter.default and not (is_plain and value == parameter.default):
            changed[name] = value
    return changed


def _is_pyod(value: object) -> bool:
    from pyod.models.base import BaseDetector

    return isinstance(value, BaseDetector)


@cache
def _class_paths() -> dict[str, str]:
    from pyod.utils.knowledge import KnowledgeBase

    entries = KnowledgeBase().list_by_data_type("tabular")
    return {entry["name"]: entry["class_path"] for entry in entries}


def _find_class(name: str) -> type:
    if name not in _class_paths():
        raise WorkbenchError(f"PyOD has no detector for tables named {name!r}.")
    module, _, attribute = _class_paths()[name].rpartition(".")
    try:
        return getattr(importlib.import_module(module), attribute)
    except ImportError as error:
        raise WorkbenchError(f"{name} needs a package that is not installed: {error}") from error
