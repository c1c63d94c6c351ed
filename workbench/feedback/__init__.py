"""Learning from labels: weights, relevance, the review queue and flags."""

from workbench.feedback.correction import Correction
from workbench.feedback.evaluation import Curves, curves
from workbench.feedback.flags import (
    Calibration,
    Estimate,
    audit_estimate,
    budget_threshold,
)
from workbench.feedback.judgements import Judgements, fingerprints
from workbench.feedback.lookalikes import copies, nearest
from workbench.feedback.queue import Queue, build_queue, highest
from workbench.feedback.relevance import Learner, Relevance
from workbench.feedback.weights import learn_weights

__all__ = [
    "Calibration",
    "Correction",
    "Curves",
    "Estimate",
    "Judgements",
    "Learner",
    "Queue",
    "Relevance",
    "audit_estimate",
    "budget_threshold",
    "build_queue",
    "copies",
    "curves",
    "fingerprints",
    "highest",
    "learn_weights",
    "nearest",
]
