"""The fitted ensemble, without its table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.compute import map_blocks
from workbench.context import Context
from workbench.ensembles.components import Component
from workbench.ensembles.members import Member, deserialise_members, raw_scores, serialise_members
from workbench.ensembles.normalise import Normaliser
from workbench.ensembles.scaling import Scaler, Space
from workbench.errors import WorkbenchError
from workbench.features import Encoded, Encoder
from workbench.progress import Progress, silent
from workbench.serialised import Serialised

_BLOCK_ROWS = 32_768


@dataclass(frozen=True, eq=False)
class EnsembleModel:
    """Scores the rows of a frame that has its derived columns, each without regard to the rest."""

    context: Context
    encoder: Encoder
    scaler: Scaler
    members: tuple[Member, ...]
    normalisers: tuple[Normaliser, ...]
    ordinary: Encoded
    """A sample of unsuspicious rows, with which explanations compare a row."""

    @property
    def components(self) -> tuple[Component, ...]:
        return tuple(member.component for member in self.members)

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(component.id for component in self.components)

    @property
    def fitted_rows_only(self) -> tuple[str, ...]:
        """The ids of the components that cannot score new rows."""
        return tuple(member.component.id for member in self.members if not member.scores_new_rows)

    def space(self, frame: pd.DataFrame) -> Space:
        """The rows of a typed frame, as the detectors see them."""
        return self.scaler.transform(self.encoder.transform(frame))

    def score(self, space: Space) -> np.ndarray:
        """float32 (rows, components), normalised."""
        return self.normalised(tuple(self.raw_scores(space).T))

    def raw_scores(self, space: Space, progress: Progress = silent) -> np.ndarray:
        if refused := self.fitted_rows_only:
            names = ", ".join(map(repr, refused))
            raise WorkbenchError(f"The component {names} cannot score new rows: remove it first.")
        raw = raw_scores(self.members, space.values, progress)
        for name in np.compress(np.isnan(raw).any(axis=0), self.ids):
            raise WorkbenchError(f"The component {str(name)!r} gave some rows no score.")
        return raw

    def normalised(self, raw: tuple[np.ndarray, ...]) -> np.ndarray:
        scores = np.empty((len(raw[0]), len(raw)), np.float32, order="F")

        def fill(block: slice) -> None:
            for place, normaliser in enumerate(self.normalisers):
                scores[block, place] = normaliser(raw[place][block])

        map_blocks(fill, len(scores), _BLOCK_ROWS)
        return scores

    def serialise(self) -> Serialised:
        return {
            "context": self.context.serialise(),
            "encoder": self.encoder.serialise(),
            "scaler": self.scaler.serialise(),
            "members": serialise_members(self.members),
            "normalisers": [normaliser.serialise() for normaliser in self.normalisers],
            "ordinary": {"values": self.ordinary.values, "codes": self.ordinary.codes},
        }

    @classmethod
    def deserialise(cls, serialised: Serialised) -> "EnsembleModel":
        encoder = Encoder.deserialise(serialised["encoder"])
        values, codes = (np.array(serialised["ordinary"][name]) for name in ("values", "codes"))
        return cls(
            Context.deserialise(serialised["context"]),
            encoder,
            Scaler.deserialise(serialised["scaler"], encoder.features),
            deserialise_members(serialised["members"]),
            tuple(map(Normaliser.deserialise, serialised["normalisers"])),
            Encoded(values, codes),
        )
