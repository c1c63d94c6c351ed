"""The frozen part of the rules that a deployed model carries."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from workbench.conditions.wording import in_words
from workbench.rules.centres import Centres
from workbench.rules.ruleset import NORMAL, RuleSet
from workbench.serialised import Serialised


@dataclass(frozen=True, eq=False)
class Describer:
    """Names the kind of any row, and the rule that says so."""

    rules: RuleSet = field(default_factory=RuleSet)
    centres: Centres = field(default_factory=Centres)

    def describe(self, frame: pd.DataFrame, values: np.ndarray, flags: np.ndarray) -> pd.DataFrame:
        """Return the columns `kind` and `rule` for a typed frame, its features and its flags.

        A row that no rule matches is "normal" unless it is flagged. Then it takes the nearest kind,
        or "" while there are no kinds.
        """
        matched = self.rules.match(frame)
        unexplained = np.flatnonzero(flags & (matched < 0))
        kinds = [*(rule.kind for rule in self.rules), *(self.centres.names or [""]), NORMAL]
        kind = matched.copy()
        kind[unexplained] = len(self.rules)
        if self.centres.names:
            kind[unexplained] += self.centres.nearest(values[unexplained])
        wordings = [*(in_words(rule.conditions) for rule in self.rules), ""]
        columns = {
            "kind": pd.array(kinds, dtype="str").take(kind),
            "rule": pd.array(wordings, dtype="str").take(matched),
        }
        return pd.DataFrame(columns, index=frame.index)

    def serialise(self) -> Serialised:
        return {**self.rules.serialise(), "centres": self.centres.serialise()}

    @classmethod
    def deserialise(cls, serialised: Serialised) -> "Describer":
        return cls(RuleSet.deserialise(serialised), Centres.deserialise(serialised["centres"]))
