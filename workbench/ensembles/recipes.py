"""From what the user asks for to complete components."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from workbench.context import FAMILIES, Context
from workbench.detectors import Detector, PyODDetector, describe_pyod, pyod_catalogue
from workbench.ensembles.components import BUILT_IN, SCORE_COLUMN, Component, detector_info
from workbench.ensembles.scaling import Space
from workbench.ensembles.subspaces import (
    BAGGINGS,
    MANUAL,
    at_most,
    check_bagging,
    column_names,
    draw_subspaces,
)
from workbench.errors import WorkbenchError

PRESETS = ("default", "paper")

_WIDEST_COVARIANCE = 200
"""More columns would cost their cube, and a reference has too few rows to relate them all."""

# Each detector's first component is fitted on the calmest rows, and finds groups of anomalies. Its
# second is fitted on all or nearly all, knows small normal groups too, and finds local anomalies.
_DEFAULT = tuple(
    Component(detector=detector, calm=calm, reference_rows=rows, weight=share * 12, params=params)
    for detector, calm, rows, share, params in (
        ("ocsvm", 0.75, 256, 0.20, {}),
        ("ocsvm", 0.95, 256, 0.01, {}),
        ("rcov", 0.75, 1024, 0.03, {"shrinkage": 0.2}),
        ("rcov", 0.95, 1024, 0.04, {}),
        ("iforest", 0.95, 1024, 0.02, {}),
        ("iforest", 1.0, 1024, 0.03, {}),
        ("lof", 0.75, 512, 0.02, {}),
        ("lof", 1.0, 1024, 0.03, {}),
        ("knn", 0.75, 512, 0.31, {}),
        ("knn", 0.95, 1024, 0.24, {}),
        ("abod", 0.75, 512, 0.06, {}),
        ("abod", 1.0, 1024, 0.01, {}),
    )
)

# Beside the 12 that the detectors above have together.
_FAMILY_WEIGHTS = {"group": 18.0, "relation": 6.0, "history": 18.0, "cell": 20.0, "text": 12.0}
_WANDERING_BOOST = 16
"""To the detectors, all later readings of a sensor that drifts would be outliers."""


def for_families(context: Context) -> list[Component]:
    """Return a component for each family that has derived columns."""
    components, boost = [], _WANDERING_BOOST if context.wanders else 1
    for family, weight in _FAMILY_WEIGHTS.items():
        if columns := tuple(each.name for each in context.columns if each.family == family):
            components.append(Component(family, family, columns=columns, weight=boost * weight))
    return components


def with_family_columns(component: Component, context: Context) -> Component:
    """Give a family that was asked for by name its derived columns."""
    if component.detector not in FAMILIES or component.columns:
        return component
    for whole in for_families(context):
        if whole.detector == component.detector:
            return replace(component, columns=whole.columns, bagging=MANUAL)
    raise WorkbenchError(f"This table has no derived column of the {component.detector} family.")


def requested(
    wanted: Iterable[Any] | None, preset: str | None, bagging: str | None, seed: int
) -> list[Component]:
    """The components that `fit_ensemble`'s arguments ask for."""
    if preset not in (None, *PRESETS):
        raise WorkbenchError(f"Unknown preset {preset!r}: choose {', '.join(PRESETS)}.")
    if wanted is None and preset == "paper":
        components = [Component(detector=each.detector) for each in _DEFAULT]
        return rebagged(components, bagging or "random", seed)
    if wanted is None:
        return rebagged(_DEFAULT, bagging or "all", seed)
    if preset is not None:
        raise WorkbenchError("Give components or a preset, not both.")
    if isinstance(wanted, str | pd.Series) or not isinstance(wanted, Iterable):
        wanted = [wanted]
    components = [as_component(each, seed + place) for place, each in enumerate(wanted)]
    if bagging is None:
        return components
    drawn = rebagged(components, bagging, seed)
    return [old if old.columns else new for old, new in zip(components, drawn, strict=True)]


def as_component(wanted: Any, seed: int) -> Component:
    """A component for a detector's name, a PyOD instance or a Series of scores."""
    if isinstance(wanted, Component):
        return replace(wanted, detector=_detector_name(wanted.detector))
    if isinstance(wanted, str):
        name = _detector_name(wanted)
        like = next((each for each in _DEFAULT[1::2] if each.detector == name), Component())
        return replace(like, detector=name, bagging="all", seed=seed, weight=1.0)
    if isinstance(wanted, pd.Series):
        name = "" if wanted.name is None else str(wanted.name)
        return Component(name, SCORE_COLUMN, source=wanted.copy())
    if isinstance(wanted, PyODDetector):
        source = None if isinstance(wanted.detector, str) else wanted.detector
        return Component("", *wanted.recipe(), bagging="all", seed=wanted.seed, source=source)
    if isinstance(wanted, Detector):
        return _from_our_detector(wanted, seed)
    if hasattr(wanted, "decision_function") and not isinstance(wanted, type):
        name, params = describe_pyod(wanted)
        return Component(detector=name, params=params, bagging="all", seed=seed, source=wanted)
    raise WorkbenchError(
        "A component is a detector's name, a PyOD detector or a Series of scores, "
        f"not {type(wanted).__name__}."
    )


def completed(
    components: Sequence[Component], space: Space, seed: int, taken: Iterable[str]
) -> list[Component]:
    """Give each component the id, parameter and columns that it lacks."""
    ids = [component.id for component in components if component.id]
    if repeated := {id for id in ids if ids.count(id) > 1}:
        raise WorkbenchError(f"Two components have the id {min(repeated)!r}.")
    used = {*taken, *ids}
    subspaces = {}
    for method in BAGGINGS:
        if wanted := sum(each.bagging == method and not each.columns for each in components):
            subspaces[method] = iter(draw_subspaces(space, method, wanted, seed + len(used)))
    result = []
    for component in components:
        _check(component)
        free = (f"{component.detector.lower()}-{number}" for number in count(1))
        id = component.id or next(id for id in free if id not in used)
        used.add(id)
        info = detector_info(component.detector)
        params = {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in component.params.items()
        }
        if info.parameter:
            params.setdefault(info.parameter, info.default)
        columns = tuple(map(str, component.columns))
        if not columns and component.detector != SCORE_COLUMN:
            drawn = subspaces.get(component.bagging)
            columns = next(drawn) if drawn else column_names(space)
            if component.detector == "rcov" and component.bagging != "rotated":
                columns = at_most(columns, _WIDEST_COVARIANCE, component.seed)
        result.append(replace(component, id=id, params=params, columns=columns))
    return result


def rebagged(components: Sequence[Component], method: str, seed: int) -> list[Component]:
    """The components without their columns, so that `method` draws them again."""
    check_bagging(method)
    return [
        replace(component, columns=(), bagging=method, seed=seed + place)
        for place, component in enumerate(components)
    ]


def carried_over(component: Component, before: Space, after: Space) -> Component:
    """Return the component for a table whose space was `before` and is now `after`."""
    if component.bagging != MANUAL:
        is_same = set(column_names(before)) == set(column_names(after))
        return component if is_same else replace(component, columns=())
    present = {feature.column for feature in after.features}
    # With none of its columns left it keeps their names, and fails with one of them as the cause.
    kept = tuple(column for column in component.columns if column in present)
    return replace(component, columns=kept or component.columns)


def _from_our_detector(detector: Detector, seed: int) -> Component:
    """The parameters that were set on it; the ensemble's own defaults stand for the rest."""
    names = {"RobustCovariance": "rcov", "IsolationForest": "iforest"}
    kind = type(detector)
    component = as_component(names.get(kind.__name__, kind.__name__.lower()), seed)
    defaults, given = kind().get_params(), detector.get_params()
    params = {name: v for name, v in given.items() if v != defaults[name] or name == "n_neighbors"}
    return replace(component, params=params)


def _check(component: Component) -> None:
    if component.bagging != MANUAL:
        check_bagging(component.bagging)
    if isinstance(component.columns, str):
        raise WorkbenchError(f"columns must be a list of names, not {component.columns!r}.")
    if not isinstance(component.weight, Real) or not 0 < component.weight < np.inf:
        raise WorkbenchError(f"A starting weight must be above 0, not {component.weight!r}.")


def _detector_name(name: str) -> str:
    """Ours are in lower case and PyOD's as it spells them. Otherwise case does not matter."""
    if name in (*BUILT_IN, *FAMILIES, SCORE_COLUMN) or name in pyod_catalogue():
        return name
    known = {known.lower(): known for known in (*pyod_catalogue(), *BUILT_IN)}
    if name.lower() in known:
        return known[name.lower()]
    raise WorkbenchError(
        f"Unknown detector {name!r}: choose {', '.join(BUILT_IN)} or a PyOD class such as ECOD."
    )
