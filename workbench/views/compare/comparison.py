"""What the views of one Compare page have in common: a fit, read once, and the pair in focus."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import param

from workbench.compute import map_threads
from workbench.ensembles import Agreement, Fit, agreement
from workbench.state.ranking import Ranking
from workbench.views.compare.columns import Columns
from workbench.views.glyph_matrix import geometry
from workbench.views.glyph_matrix.lineup import Lineup
from workbench.views.link import Dependency, Link
from workbench.views.pane import Pane


def ranks_of(scores: np.ndarray) -> np.ndarray:
    """Return each row's rank from 0, the highest score first. Ties go to the earlier row."""
    bits = (0 - scores).astype(np.float32).view(np.int32).astype(np.int64)
    # The score over the row's number, in one integer: sorting those is several times quicker.
    keys = (bits ^ (bits >> 31 & 0x7FFFFFFF)) << 32 | np.arange(len(scores))
    ranks = np.empty(len(scores), np.int32)
    ranks[np.sort(keys) & 0xFFFFFFFF] = np.arange(len(scores))
    return ranks


@dataclass(frozen=True, eq=False)
class Side:
    """A component, or a detector's mean, as one of a pair."""

    name: str
    ids: list[str]
    scores: np.ndarray
    ranks: np.ndarray


@dataclass(frozen=True, eq=False)
class Evidence:
    """The ranks, agreement and column figures of a fit, which are slow to work out."""

    fit: Fit
    columns: Columns
    sides: dict[str, Side]  # by component
    agreement: Agreement
    recommended: list[tuple[int, int]]

    @classmethod
    def of(cls, fit: Fit, before: "Evidence | None") -> "Evidence":
        """Read a fit, and reuse what has not changed since `before`."""
        known = before.sides if before else {}

        def side(at: int) -> Side:
            id, scores = fit.ids[at], fit.scores[:, at]
            same = id in known and np.array_equal(known[id].scores, scores)
            return Side(id, [id], scores, known[id].ranks if same else ranks_of(scores))

        sides = dict(zip(fit.ids, map_threads(side, range(len(fit.ids))), strict=True))
        found = agreement(fit.scores, top=geometry.TOP, seed=fit.seed)
        pairs = geometry.recommended(found.tau, Lineup.of(fit).healthy())
        return cls(fit, before.columns if before else Columns(fit), sides, found, pairs)

    def instability(self, positions: np.ndarray) -> np.ndarray:
        """Return the standard deviation of these rows' ranks over all the components."""
        return np.std([side.ranks[positions] for side in self.sides.values()], axis=0)

    def pair(self, ids: list[str]) -> tuple[Side, Side] | None:
        """Return the pair that `ids` spell out: two components, or all those of two detectors.

        A single component is paired with the one that agrees with it least.
        """
        if len(ids) == 1 and ids[0] in self.sides:
            ids = [*ids, self.fit.ids[self.agreement.tau[self.fit.ids.index(ids[0])].argmin()]]
        chosen = [each for each in self.fit.components if each.id in ids]
        if len(chosen) == 2:
            return self.sides[chosen[0].id], self.sides[chosen[1].id]
        detectors = {each.detector for each in chosen}
        whole = sum(each.detector in detectors for each in self.fit.components) == len(chosen)
        if len(detectors) != 2 or not whole:
            return None
        lineup = Lineup.of(self.fit, by_detector=True)
        left, right = (
            Side(name, lineup.ids([at]), lineup.scores[:, at], ranks_of(lineup.scores[:, at]))
            for at, name in enumerate(lineup.names)
            if name in detectors
        )
        return left, right


class Comparison(param.Parameterized):
    """Holds the evidence on the newest fit that has been read, and the pair in focus."""

    evidence: Evidence = param.Parameter(doc="None until the first fit has been read.")  # type: ignore[assignment]

    def __init__(self, link: Link) -> None:
        super().__init__()
        self.link = link
        self._ranking = link.ranking
        self._reading: Fit | None = None
        self._pair: tuple[Side, Side] | None = None
        self._paired_by: tuple[object, ...] = ()
        link.on(self._read, link.param.ranking)

    @property
    def ranking(self) -> Ranking:
        """The newest ranking of the evidence's own fit."""
        if self.link.ranking.fit is self.evidence.fit:
            self._ranking = self.link.ranking
        return self._ranking

    @property
    def pair(self) -> tuple[Side, Side] | None:
        """The selected pair; or else the last one; or else the one that agrees least."""
        evidence, selected = self.evidence, self.link.bench.selection.components
        if self._paired_by != (evidence, *selected):
            self._paired_by = (evidence, *selected)
            last = [id for side in self._pair or () for id in side.ids]
            first = [evidence.fit.ids[at] for pair in evidence.recommended[:1] for at in pair]
            choices = (selected, last, first, list(evidence.fit.ids[:2]))
            self._pair = next(filter(None, map(evidence.pair, choices)), None)
        return self._pair

    def _read(self) -> None:
        ranking, before = self.link.ranking, self.evidence
        if ranking.fit is self._reading:
            return
        self._reading = ranking.fit

        def take(evidence: Evidence) -> None:
            if evidence.fit is self._reading:
                self._ranking, self.evidence = ranking, evidence

        if self.link.tab.live:
            self.link.background(lambda: Evidence.of(ranking.fit, before), take)
        else:
            take(Evidence.of(ranking.fit, before))


class ComparisonPane(Pane):
    """A view of the Compare page."""

    shown = param.Boolean(True, doc="False while another tab covers it.")

    def __init__(self, comparison: Comparison) -> None:
        super().__init__(comparison.link)
        self.comparison = comparison

    def on(self, repaint: Callable[[], None], *dependencies: Dependency) -> None:
        """Do as `Link.on`, also for new evidence, but only while there is some and this shows."""
        self.link.on(
            lambda: repaint() if self.comparison.evidence and self.shown else None,
            self.comparison.param.evidence,
            self.param.shown,
            *dependencies,
        )
