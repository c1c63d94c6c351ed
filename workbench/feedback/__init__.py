"""Learning from labels: weights, relevance, the review queue and flags."""

from workbench.feedback.flags import budget_threshold, probabilities
from workbench.feedback.judgements import Judgements
from workbench.feedback.relevance import Correction, Learner, Queue, Relevance
from workbench.feedback.weights import learn_weights

__all__ = [
    "Correction",
    "Judgements",
    "Learner",
    "Queue",
    "Relevance",
    "budget_threshold",
    "learn_weights",
    "probabilities",
]
