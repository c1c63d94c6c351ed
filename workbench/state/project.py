"""All that is known about one table, shared by everyone who works on it."""

from workbench.ensembles import Fit
from workbench.state.ensemble import Ensemble
from workbench.state.label_log import LabelLog
from workbench.state.part import Writer
from workbench.state.ranking import Ranker
from workbench.state.rules import Rules
from workbench.state.weights import Weights
from workbench.tables import Table


class Project:
    """The table, its ensemble, labels, weights and rules."""

    def __init__(self, fit: Fit) -> None:
        self.writer = Writer()
        self.ensemble = Ensemble(fit, self.writer, lambda: self.weights.array())
        self.labels = LabelLog(lambda: self.table, self.writer)
        self.weights: Weights = Weights(self.ensemble, self.labels, self.writer)
        self.ranker = Ranker(self.ensemble, self.labels, self.weights, self.writer)
        self.rules = Rules(self.ranker, self.labels, self.writer)

    @property
    def table(self) -> Table:
        return self.ensemble.fit.table
