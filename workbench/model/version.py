"""A model as it is kept and deployed: with a name, a date and a test of itself."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property

import numpy as np
import pandas as pd

from workbench.model.frozen import Blend, Model
from workbench.serialised import Serialised
from workbench.tables import Table
from workbench.tables.notes import counted

_PROBE_ROWS = 64
_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False, repr=False)
class Version:
    """A project's model at one moment. The current one, which follows the labels, has no name.

    It keeps a few fitted rows with their scores, so that it can tell if other software moves them.
    """

    name: str
    time: str
    author: str
    labels: int
    probe: pd.DataFrame
    """Typed rows, indexed by their positions in the fitted table."""
    probe_scores: np.ndarray
    held: Model | Serialised
    """A stored model is built at first use, since a PyOD component is then fitted again."""

    @classmethod
    def of(cls, model: Model, table: Table, scores: np.ndarray, labels: int) -> "Version":
        spread = np.arange(0, len(scores), len(scores) // _PROBE_ROWS + 1)
        positions = np.union1d(spread, [scores.argmax()])
        context = model.context
        needed = {*table.scored_columns, *context.sources}
        shown = [x for x in table.frame if x in needed or x not in model.reading.roles]
        probe = table.frame[shown].take(positions).set_axis(positions)
        for name in probe.select_dtypes("category"):
            probe[name] = probe[name].cat.remove_unused_categories()
        return cls("", _now(), "", labels, probe, scores[positions], model)

    def frozen_as(self, name: str, author: str) -> "Version":
        return replace(self, name=name, time=_now(), author=author)

    def __repr__(self) -> str:
        return f"<{self.title}>"

    @cached_property
    def model(self) -> Model:
        return self.held if isinstance(self.held, Model) else Model.deserialise(self.held)

    @property
    def blend(self) -> Blend:
        held = self.held
        return held.blend if isinstance(held, Model) else Blend.deserialise(held["blend"])

    @property
    def title(self) -> str:
        labels = counted(self.labels, "label")
        if not self.name:
            return f"the current model, which follows the labels ({labels})"
        return f"version {self.name!r}, frozen {self.time} ({labels})"

    @cached_property
    def notes(self) -> list[str]:
        """A warning, if the probe's rows no longer get the scores that were kept."""
        if isinstance(self.held, Model):
            return []
        return self.compare(self.model.scores(self.model.ensemble.space(self.probe)))

    def compare(self, scores: np.ndarray) -> list[str]:
        if np.allclose(scores, self.probe_scores, rtol=_TOLERANCE, atol=_TOLERANCE):
            return []
        moved = np.abs(scores - self.probe_scores).max()
        return [
            f"Scores differ by up to {moved:.2g} from those saved on {self.time}: "
            "use the release that saved them, or fit again."
        ]

    def serialise(self) -> Serialised:
        serialised = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return (
            serialised | {"held": self.held.serialise()}
            if isinstance(self.held, Model)
            else serialised
        )

    @classmethod
    def deserialise(cls, serialised: Serialised) -> "Version":
        return cls(**serialised)


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")
