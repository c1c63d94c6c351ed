"""Whether a component's scores can be trusted."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from workbench.context import FAMILIES
from workbench.detectors import NeighbourDetector
from workbench.detectors.copies import first_copies
from workbench.ensembles.components import BUILT_IN
from workbench.ensembles.members import Member, fit_member, raw_scores
from workbench.ensembles.references import References
from workbench.ensembles.scaling import Space
from workbench.sampling import sample_rows
from workbench.tables.notes import counted

_TOP_ROWS = 20
_CONTENDERS = 500
_SAMPLE_ROWS = 2_000
_FEWEST_DISTINCT = 10
_TIED_SHARE = 0.9
_BLOWN_UP = 1e6


@dataclass(frozen=True, eq=False)
class Health:
    """The ways in which a component has degenerated, if any, and how stable its top rows are."""

    problems: tuple[str, ...]
    measure_stability: Callable[[], float] = field(repr=False)

    @property
    def degenerate(self) -> bool:
        return bool(self.problems)

    @cached_property
    def stability(self) -> float:
        """The share of its top rows that stay on top when it is fitted on another sample.

        NaN if it cannot be fitted again. It costs a small refit at first use.
        """
        return self.measure_stability()


def distinct_rows(space: Space) -> np.ndarray:
    """Positions of a sample of the rows, no two of them equal."""
    sample = sample_rows(len(space), _SAMPLE_ROWS, seed=0)
    return sample[first_copies(space.values[sample])[1]]


def problems(member: Member, raw: np.ndarray, distinct: np.ndarray) -> tuple[str, ...]:
    """Ties are counted among `distinct` rows: equal rows are meant to score the same."""
    if member.component.detector in FAMILIES:  # a family that finds nothing odd is sound
        return ()
    found = []
    detector = member.detector
    if isinstance(detector, NeighbourDetector) and detector.n_neighbors_ < detector.n_neighbors:
        rows, kinds = len(detector.index_.reference), len(detector.index_.distinct)
        cause = counted(kinds, "row" if kinds == rows else "distinct row")
        found.append(
            f"Its {detector.n_neighbors} neighbours are clamped to {detector.n_neighbors_}: "
            f"it has only {cause} to choose from."
        )
    scores, counts = np.unique(raw[distinct], return_counts=True)
    if raw.min() == raw.max():
        found.append("Every row has the same score.")
    elif len(distinct) >= _FEWEST_DISTINCT and counts.max() > _TIED_SHARE * len(distinct):
        found.append(f"Nearly all scores tie: {counts.max() / len(distinct):.0%} are the same.")
    elif len(scores) >= _FEWEST_DISTINCT:
        low, high = np.quantile(scores.astype(float), [0.25, 0.75])
        if (times := (float(raw.max()) - high) / (high - low)) > _BLOWN_UP:
            found.append(f"Its scores have blown up, to {times:.0e} times their usual spread.")
    return tuple(found)


def stability(member: Member, raw: np.ndarray, space: Space, references: References) -> float:
    component = member.component
    if not member.scores_new_rows or len(space) < 2 * _FEWEST_DISTINCT:
        return np.nan
    count = min(_CONTENDERS, len(raw))
    contenders = np.sort(np.argpartition(raw, -count)[-count:])
    reference = references.another(component.calm, component.reference_rows)
    try:
        again = fit_member(component, space, reference, {})
        after = raw_scores([again], space.values[contenders])[:, 0]
    except Exception:
        if component.detector in BUILT_IN:
            raise
        return np.nan  # another library's detector may need more rows than this sample has
    top = min(_TOP_ROWS, len(raw) // 10)
    was_on_top = np.argsort(-raw[contenders], kind="stable")[:top]
    return float(np.mean(after[was_on_top] >= np.sort(after)[-top]))
