"""Running components on a table. One that fails does not stop the others."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.context import FAMILIES
from workbench.detectors import NeighbourIndex
from workbench.ensembles.components import BUILT_IN, SCORE_COLUMN, Component
from workbench.ensembles.members import Member, as_raw, fit_member, raw_scores
from workbench.ensembles.references import References
from workbench.ensembles.scaling import Space
from workbench.errors import WorkbenchError
from workbench.progress import Cancelled, Progress

_FITTING_SHARE = 0.2
_MOST_ROWS_AT_ONCE = 5_000


class Result(NamedTuple):
    member: Member
    raw: np.ndarray
    """Its score for each row of the table, before normalising."""


def run_components(
    components: Sequence[Component],
    space: Space,
    index: pd.Index,
    references: References,
    progress: Progress,
) -> tuple[dict[str, Result], dict[str, str]]:
    """By id and in the order given: the results, and why each of the others failed."""

    def report(start: float, span: float, share: float, step: str) -> None:
        progress(start + span * share, step)

    results, failures, waiting = {}, {}, []
    indexes: dict[bytes, NeighbourIndex] = {}
    for done, component in enumerate(components):
        start = _FITTING_SHARE * done / len(components)
        progress(start, f"Fitting {component.id}")
        try:
            if component.detector == SCORE_COLUMN:
                results[component.id] = _given(component, index)
            elif component.detector in (*BUILT_IN, *FAMILIES):
                reference = references.draw(component.calm, component.reference_rows)
                waiting.append(fit_member(component, space, reference, indexes))
            else:
                steps = partial(report, start, _FITTING_SHARE / len(components))
                results[component.id] = _run_pyod(component, space, references, steps)
        except Cancelled:
            raise
        except Exception as error:  # another library may raise anything
            failures[component.id] = _one_line(error)
    raw = raw_scores(waiting, space.values, partial(report, _FITTING_SHARE, 1 - _FITTING_SHARE))
    for member, scores in zip(waiting, raw.T, strict=True):
        results[member.component.id] = Result(member, scores)
    return {each.id: results[each.id] for each in components if each.id in results}, failures


def _run_pyod(
    component: Component, space: Space, references: References, progress: Progress
) -> Result:
    reference = references.draw(component.calm, component.reference_rows)
    member = fit_member(component, space, reference, {})
    if member.scores_new_rows:
        raw = raw_scores([member], space.values, progress)[:, 0]
    elif len(space) > max(len(reference), _MOST_ROWS_AT_ONCE):
        raise WorkbenchError(
            f"It only scores the rows it is fitted on, and {len(space):,} are too many: "
            f"the limit is {_MOST_ROWS_AT_ONCE:,}, or the component's reference_rows."
        )
    else:
        if len(reference) < len(space):
            member = fit_member(component, space, np.arange(len(space)), {})
        assert member.detector is not None
        raw = as_raw(member.detector.decision_scores_)
    _check_complete(~np.isnan(raw))
    return Result(member, raw)


def _given(component: Component, index: pd.Index) -> Result:
    """A score column's values, matched to the table's rows by index label."""
    scores = component.source
    if not isinstance(scores, pd.Series):
        raise WorkbenchError("Its scores were made elsewhere and are not kept: add it again.")
    if not scores.index.is_unique:
        raise WorkbenchError("Its index repeats, so its scores cannot be matched to rows.")
    values = pd.to_numeric(scores.reindex(index), errors="coerce").to_numpy(float, na_value=np.nan)
    _check_complete(np.isfinite(values))
    centred = values - np.median(values)  # float32 would merge scores with a large offset
    return Result(Member(component, None, np.empty(0, np.int64)), as_raw(centred))


def _check_complete(scored: np.ndarray) -> None:
    if not scored.all():
        raise WorkbenchError(f"It has no score for {(~scored).sum():,} of the table's rows.")


def _one_line(error: Exception) -> str:
    message = " ".join(str(error).split())
    return message if isinstance(error, WorkbenchError) else f"{type(error).__name__}: {message}"
