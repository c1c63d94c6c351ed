"""How much a detector's ranking moves with its parameter."""

from dataclasses import replace

import numpy as np

from workbench.ensembles.components import detector_info
from workbench.ensembles.fit import Fit
from workbench.ensembles.members import fit_member, raw_scores
from workbench.ensembles.scaling import sample_rows
from workbench.progress import Progress, silent


def sensitivity(
    fit: Fit, detector: str, progress: Progress = silent
) -> tuple[np.ndarray, np.ndarray]:
    from scipy.stats import kendalltau

    info = detector_info(detector)
    if info.parameter is None:
        return np.empty(0), np.empty(0)
    values = (np.geomspace if info.log else np.linspace)(info.low, info.high, 7)
    values = np.unique(values.round().astype(int)) if info.integer else values
    component = next(c for c in fit.components if c.detector == detector)
    rows = sample_rows(len(fit.space), 1000, 0)
    members = [
        fit_member(replace(component, params={info.parameter: value}), fit.space, rows, {})
        for value in values.tolist()
    ]
    raw = raw_scores(members, fit.space.values[rows]).T
    steps = np.nan_to_num([1 - kendalltau(a, b)[0] for a, b in zip(raw, raw[1:], strict=False)])
    return values, (np.r_[steps[0], steps] + np.r_[steps, steps[-1]]) / 2
