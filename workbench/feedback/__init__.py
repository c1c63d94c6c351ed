"""Learning from labels: weights, relevance, the review queue and flags."""

from workbench.feedback.flags import budget_threshold, probabilities
from workbench.feedback.judgements import Judgements
from workbench.feedback.queue import Queue, build_queue, highest
from workbench.feedback.relevance import Correction, Learner, Relevance
from workbench.feedback.weights import learn_weights

__all__ = [
    "Correction",
    "Judgements",
    "Learner",
    "Queue",
    "Relevance",
    "budget_threshold",
    "build_queue",
    "highest",
    "learn_weights",
    "probabilities",
]
