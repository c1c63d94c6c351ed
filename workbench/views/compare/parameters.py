"""Detectors' colours, and their parameters as places on a scale and as text."""

import ast
from collections.abc import Iterable
from typing import Any

import numpy as np

from workbench.ensembles import BUILT_IN, Component, DetectorInfo, detector_info
from workbench.errors import WorkbenchError
from workbench.tables.notes import counted
from workbench.views import theme
from workbench.views.formats import shorten


def colours(components: Iterable[Component]) -> dict[str, str]:
    """Return a colour for each detector. The built-in ones always have the same."""
    names = dict.fromkeys([*BUILT_IN, *(each.detector for each in components)])
    return {name: theme.CATEGORIES[at % len(theme.CATEGORIES)] for at, name in enumerate(names)}


def tuned_value(component: Component) -> float | None:
    """Return the value of the detector's tunable parameter, if it has one and that is a number."""
    info = detector_info(component.detector)
    value = component.params.get(info.parameter, info.default) if info.parameter else None
    return value if isinstance(value, int | float) else None


def along(info: DetectorInfo, values: Any) -> np.ndarray:
    """Return how far values lie along the parameter's range, from 0 to 1."""
    scale = np.log if info.log else np.asarray
    low, high = scale(info.low), scale(info.high)
    return (scale(np.clip(values, info.low, info.high)) - low) / (high - low)


def stops(info: DetectorInfo) -> list[float]:
    """Return the values that a dragged node can take, evenly spaced along the range."""
    values = (np.geomspace if info.log else np.linspace)(info.low, info.high, 101)
    return [round(value) if info.integer else float(f"{value:.2g}") for value in values.tolist()]


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


def typed_share(text: str) -> float:
    """Read a weight in per cent, and return it as a share of 1."""
    if not 0 <= (percent := _number(text.strip().removesuffix("%"))) <= 100:
        raise WorkbenchError(f"A weight lies between 0 and 100%, not {text!r}.")
    return percent / 100


def typed_value(info: DetectorInfo, text: str) -> float:
    """Read a value of the detector's tunable parameter, which must lie in its range."""
    value = _number(text)
    if not info.low <= value <= info.high or (info.integer and not value.is_integer()):
        kind = "a whole number" if info.integer else "a number"
        raise WorkbenchError(
            f"{info.parameter} is {kind} from {info.low:g} to {info.high:g}, not {text!r}."
        )
    return value


def params_text(component: Component) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in component.params.items())


def describe(component: Component) -> str:
    parts = [
        shorten(params_text(component), 60),
        f"{counted(len(component.columns), 'column')} ({component.bagging})",
        f"fitted on the calmest {component.calm:.0%}" if component.calm < 1 else "",
    ]
    return f"{component.id}: {', '.join(filter(None, parts))}"


def typed_params(text: str) -> dict[str, Any]:
    """Read back what `params_text` writes. Values are literals, so nothing is run."""
    try:
        match ast.parse(f"dict({text})", mode="eval").body:
            case ast.Call(func=ast.Name(), args=[], keywords=given) if all(k.arg for k in given):
                return {str(each.arg): ast.literal_eval(each.value) for each in given}
    except (SyntaxError, ValueError, TypeError):
        pass
    raise WorkbenchError(f"Parameters read like n_neighbors=20, method='mean'; not {text!r}.")
