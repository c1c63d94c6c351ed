"""How much a detector's ranking moves with its parameter."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from workbench.detectors import NeighbourIndex
from workbench.ensembles.agreement import kendall_tau
from workbench.ensembles.components import detector_info
from workbench.ensembles.fit import Fit
from workbench.ensembles.members import Member, fit_member, raw_scores
from workbench.errors import UnknownNameError
from workbench.progress import Progress, silent
from workbench.sampling import sample_rows

_STEPS = 9
_SAMPLE_ROWS = 1_000


def sensitivity(
    fit: Fit, detector: str, progress: Progress = silent
) -> tuple[np.ndarray, np.ndarray]:
    """Values across the parameter's range, and at each 1 - tau with the rankings either side.

    It is the mean over the detector's components, on a sample of the rows. Both arrays are empty
    if the detector has no parameter.
    """
    components = [component for component in fit.components if component.detector == detector]
    if not components:
        raise UnknownNameError(f"No component uses the detector {detector!r}.")
    info = detector_info(detector)
    if info.parameter is None:
        return np.empty(0), np.empty(0)
    values = (np.geomspace if info.log else np.linspace)(info.low, info.high, _STEPS)
    if info.integer:
        values = np.unique(values.round().astype(int))
    rows = fit.space.values[sample_rows(len(fit.space), _SAMPLE_ROWS, fit.seed)]
    steps = np.zeros(len(values) - 1)
    indexes: dict[bytes, NeighbourIndex] = {}
    for done, component in enumerate(components):
        reference = fit.references.draw(component.calm, component.reference_rows)
        members: list[Member] = []
        for value in values[::-1].tolist():  # the search for the largest k serves all the others
            progress((done + len(members) / len(values)) / len(components), f"Varying {detector}")
            varied = replace(component, params={**component.params, info.parameter: value})
            members.append(fit_member(varied, fit.space, reference, indexes))
        steps += [_change(*pair) for pair in pairwise(raw_scores(members[::-1], rows).T)]
    either_side = np.pad(steps / len(components), 1, mode="edge")
    return values, (either_side[:-1] + either_side[1:]) / 2


def _change(first: np.ndarray, second: np.ndarray) -> float:
    return 0.0 if np.array_equal(first, second) else 1 - kendall_tau(first, second)
