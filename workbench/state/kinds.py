"""The kinds of a project's labelled anomalies, and what keeps their names and colours steady."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from workbench.ensembles import Fit
from workbench.feedback import Judgements
from workbench.rules import Kinds, group
from workbench.serialised import Serialised

# They stay apart under colour blindness, and from the blue of normal rows.
COLOURS = ("#d55e00", "#009e73", "#cc79a7", "#332288", "#999933", "#882255", "#56b4e9", "#e69f00")


@dataclass(frozen=True, eq=False)
class KindMemory:
    """The last grouping, by row key. The next one starts from it and takes its names."""

    count: int | None = None
    colours: dict[str, str] = field(default_factory=dict)
    keys: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    kinds: np.ndarray = field(default_factory=lambda: np.empty(0, object))
    labels_digest: str = ""
    """Of the labels that were grouped. Empty asks for a new start, with the same names."""

    def grouped(
        self, fit: Fit, judgements: Judgements, in_rules: Iterable[str]
    ) -> tuple["KindMemory", Kinds]:
        """Return the kinds of these labels, and the memory of them."""
        anomalies = judgements.take(judgements.anomalous)
        anomalies = anomalies.take(np.argsort(anomalies.positions))
        positions, given = anomalies.positions, anomalies.kinds
        keys = fit.table.keys[positions]
        digest = hashlib.sha256(keys.tobytes() + "\0".join(given).encode()).hexdigest()
        earlier = np.append(self.kinds, "")[pd.Index(self.keys).get_indexer(keys)]
        if digest == self.labels_digest:
            names = np.where(given == "", earlier, given)
        else:
            names = group(
                fit.space.values[positions],
                given,
                earlier,
                count=self.count,
                afresh=not self.labels_digest,
                taken=in_rules,
                seed=fit.seed,
            )
        kinds = Kinds.of(fit.space.values, positions, names, given)
        # A row that a person named keeps its earlier kind here, to go back to after an undo.
        remembered = np.where(given == "", names, earlier)
        memory = replace(self, keys=keys, kinds=remembered, labels_digest=digest)
        return memory.coloured([*kinds.names, *in_rules]), kinds

    def coloured(self, names: list[str]) -> "KindMemory":
        """Return the memory with colours for just these kinds. A new one takes the least used."""
        colours = {name: self.colours[name] for name in names if name in self.colours}
        for name in names:
            uses = Counter(colours.values())
            colours.setdefault(name, min(COLOURS, key=uses.__getitem__))
        return replace(self, colours=colours)

    def serialise(self) -> Serialised:
        codes, names = pd.factorize(self.kinds)
        return {**vars(self), "kinds": codes, "names": list(names)}

    @classmethod
    def deserialise(cls, serialised: Serialised) -> "KindMemory":
        stored = dict(serialised)
        names = np.array(stored.pop("names"), object)
        return cls(**{**stored, "kinds": names[stored["kinds"]]})
