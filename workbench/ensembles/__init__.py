"""Subspaces, fitting, normalising, combining, agreement, projection and explanation."""

from workbench.ensembles.agreement import Agreement, agreement, kendall_tau
from workbench.ensembles.combination import COMBINATIONS, combine, detector_scores
from workbench.ensembles.components import BUILT_IN, Component, DetectorInfo, detector_info
from workbench.ensembles.explanation import explain, reasons
from workbench.ensembles.fit import Fit, fit_ensemble
from workbench.ensembles.health import Health
from workbench.ensembles.model import EnsembleModel
from workbench.ensembles.normalise import NORMALISERS
from workbench.ensembles.projection import Projection, mds, project
from workbench.ensembles.recipes import PRESETS
from workbench.ensembles.scaling import Space
from workbench.ensembles.sensitivity import sensitivity
from workbench.ensembles.subspaces import BAGGINGS

__all__ = [
    "BAGGINGS",
    "BUILT_IN",
    "COMBINATIONS",
    "NORMALISERS",
    "PRESETS",
    "Agreement",
    "Component",
    "DetectorInfo",
    "EnsembleModel",
    "Fit",
    "Health",
    "Projection",
    "Space",
    "agreement",
    "combine",
    "detector_info",
    "detector_scores",
    "explain",
    "fit_ensemble",
    "kendall_tau",
    "mds",
    "project",
    "reasons",
    "sensitivity",
]
