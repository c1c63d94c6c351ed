"""From what the user asks for to complete components."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import pandas as pd

from workbench.detectors import describe_pyod, pyod_catalogue
from workbench.ensembles.components import BUILT_IN, SCORE_COLUMN, Component, detector_info
from workbench.ensembles.scaling import Space
from workbench.ensembles.subspaces import BAGGINGS, column_names, draw_subspaces
from workbench.errors import WorkbenchError

PRESETS = ("default", "paper")


def preset_components(preset: str, seed: int) -> list[Component]:
    """Six detectors, two components each."""
    if preset not in PRESETS:
        raise WorkbenchError(f"Unknown preset {preset!r}: choose {', '.join(PRESETS)}.")
    return [
        Component(
            detector=detector, bagging="all" if preset == "default" else "random", seed=seed + half
        )
        for detector in BUILT_IN
        for half in range(2)
    ]


def as_component(wanted: Any, seed: int) -> Component:
    """A component for a detector's name, a PyOD instance or a Series of scores."""
    if isinstance(wanted, Component):
        return replace(wanted, detector=_detector_name(wanted.detector))
    if isinstance(wanted, str):
        return Component(detector=_detector_name(wanted), bagging="all", seed=seed)
    if isinstance(wanted, pd.Series):
        name = "" if wanted.name is None else str(wanted.name)
        return Component(name, SCORE_COLUMN, source=wanted.copy())
    if hasattr(wanted, "decision_function") and not isinstance(wanted, type):
        name, params = describe_pyod(wanted)
        return Component(detector=name, params=params, bagging="all", seed=seed, source=wanted)
    raise WorkbenchError(
        "A component is a detector's name, a PyOD detector or a Series of scores, "
        f"not {type(wanted).__name__}."
    )


def completed(
    components: Sequence[Component], space: Space, seed: int, taken: Iterable[str] = ()
) -> list[Component]:
    """Give each component the id, parameter and columns that it lacks."""
    ids = [component.id for component in components if component.id]
    if repeated := {name for name in ids if ids.count(name) > 1}:
        raise WorkbenchError(f"Two components have the id {min(repeated)!r}.")
    used = {*taken, *ids}
    subspaces = {}
    for method in BAGGINGS:
        if wanted := sum(c.bagging == method and not c.columns for c in components):
            subspaces[method] = iter(draw_subspaces(space, method, wanted, seed))
    result = []
    for component in components:
        names = (f"{component.detector.lower()}-{number}" for number in count(1))
        name = component.id or next(name for name in names if name not in used)
        used.add(name)
        info, params = detector_info(component.detector), dict(component.params)
        if info.parameter:
            params.setdefault(info.parameter, info.default)
        columns = tuple(component.columns)
        if not columns and component.detector != SCORE_COLUMN:
            drawn = subspaces.get(component.bagging)
            columns = next(drawn) if drawn else column_names(space)
        result.append(replace(component, id=name, params=params, columns=columns))
    return result


def rebagged(components: Sequence[Component], method: str, seed: int) -> list[Component]:
    """The components without their columns, so that `method` draws them again."""
    return [
        component
        if component.detector == SCORE_COLUMN
        else replace(component, columns=(), bagging=method, seed=seed + place)
        for place, component in enumerate(components)
    ]


def _detector_name(name: str) -> str:
    if name in BUILT_IN or name == SCORE_COLUMN:
        return name
    catalogue = pyod_catalogue()
    known = {known.lower(): known for known in (*catalogue, *BUILT_IN)}
    if name in catalogue:
        return name
    if name.lower() in known:
        return known[name.lower()]
    raise WorkbenchError(
        f"Unknown detector {name!r}: choose {', '.join(BUILT_IN)} or a PyOD class such as ECOD."
    )
