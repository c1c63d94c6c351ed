"""One person's review queue."""

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Literal, TypeAlias

import numpy as np
import param

from workbench.errors import WorkbenchError
from workbench.feedback import Queue, build_queue, copies
from workbench.state.labels import Labels
from workbench.state.part import Part
from workbench.state.ranking import Ranker, Ranking
from workbench.state.selection import PICK, Selection
from workbench.state.tally import Tally

AUDIT_ROWS = 30

Reason: TypeAlias = Literal["likely", "unlike", "audit", "chosen"]


@dataclass(frozen=True, eq=False)
class Card:
    """The row under review."""

    position: int
    reason: Reason
    rows: np.ndarray  # what a label goes to: the row and its unlabelled copies


class Review(Part):
    """Which rows to look at next, and which this person has skipped.

    The card stays until it is answered, so a new ranking never swaps it under a key press.
    """

    explore = param.Number(0.2, bounds=(0, 1), doc="The share of cards unlike any reviewed.")
    confined = param.Boolean(False, doc="Whether to keep to the selection, while there is one.")

    def __init__(self, ranker: Ranker, labels: Labels, selection: Selection) -> None:
        super().__init__()
        self._ranker, self._labels, self._selection = ranker, labels, selection
        self._fit = ranker.ensemble.fit
        self.card: Card | None = None
        self.auditing = np.arange(0)  # positions drawn at random, which come before the queue
        self._skips: list[tuple[Card, int]] = []  # each with the labels' version at the time
        self._brushed: object = selection.signature(PICK)
        self._picked: object = None
        self._judged = labels.judgements
        self.follow(selection, self._follow_selection)
        self.follow(labels, self._follow_labels)
        self.follow(ranker.ensemble, self._follow_refit)

    @property
    def focus(self) -> int | None:
        """The position of the row on the card."""
        card = self.card
        return None if card is None else card.position

    @property
    def skipped(self) -> np.ndarray:
        return np.concatenate([np.arange(0), *(card.rows for card, _ in self._skips)])

    @property
    def can_undo(self) -> bool:
        return bool(self._skips) or self._labels.can_undo

    def tally(self, now: Ranking | None = None) -> Tally:
        """What is flagged, what has been found, and what is probably left."""
        return Tally(now or self._ranker.current(), self._labels.log.present)

    def suggest(self, count: int, explore: float) -> np.ndarray:
        if not isinstance(count, Integral) or count < 0:
            raise WorkbenchError(f"Ask for a whole number of rows, not {count!r}.")
        if not isinstance(explore, Real) or not 0 <= explore <= 1:
            raise WorkbenchError(f"explore is a share from 0 to 1, not {explore!r}.")
        return self._queue(self._ranker.current(), count, explore).positions

    def deal(self, now: Ranking | None = None) -> Card | None:
        """The card, dealt from the queue if there is none. `now` may lag behind the labels."""
        if self.card is None:
            now = now or self._ranker.current()
            if now.fit.table is not self._fit.table:
                return None
            if len(self.auditing):
                self._show(self._card(self.auditing[0], "audit"))
            elif len((queue := self._queue(now, 1, self.explore)).positions):
                self._show(
                    self._card(queue.positions[0], "unlike" if queue.exploring[0] else "likely")
                )
        return self.card

    def answer(self, label: str, kind: str | None = None, note: str | None = None) -> int:
        """Label the card's row and its copies, as one undo step. Returns how many that is."""
        card = self._dealt()
        source = "audit" if card.reason == "audit" else "single"
        return self._labels.mark_at(card.rows, label, kind, note=note, source=source)

    def skip(self) -> None:
        """Pass over the card, for this person only."""
        card = self._dealt()
        self._skips.append((card, self._labels.version))
        self.auditing = self.auditing[self.auditing != card.position]
        self._show(None)

    def unskip(self) -> None:
        """Put every skipped row back in the queue."""
        self._skips = []
        self._show(None)

    def undo(self) -> None:
        """Take back the last skip or label, and bring its card back."""
        if self._skips and (
            self._skips[-1][1] == self._labels.version or not self._labels.can_undo
        ):
            self._show(self._skips.pop()[0])
            return
        before = self._labels.log.present
        self._labels.undo()
        freed = before[~np.isin(before.position, self._labels.judgements.positions)]
        if len(freed) and freed.source[0] in ("single", "audit"):
            reason: Reason = "audit" if freed.source[0] == "audit" else "chosen"
            self._show(self._card(freed.position[0], reason))

    def audit(self, rows: int = AUDIT_ROWS) -> None:
        """Deal this many unreviewed rows, drawn at random, before the queue goes on."""
        if not isinstance(rows, Integral) or rows < 0:
            raise WorkbenchError(f"An audit takes a whole number of rows, not {rows!r}.")
        judgements = self._labels.judgements
        free = np.delete(np.arange(len(self._fit.space)), judgements.positions)
        random = np.random.default_rng([self._fit.seed, len(judgements), len(self._skips)])
        self.auditing = random.choice(free, min(rows, len(free)), replace=False)
        self._show(None)

    def _queue(self, now: Ranking, count: int, explore: float) -> Queue:
        selected = self._selection.mask(PICK) if self.confined else None
        allowed = np.ones(len(now.scores), bool) if selected is None else selected.copy()
        allowed[self.skipped] = False
        same_table = now.fit.table is self._labels.log.table
        judgements = self._labels.judgements if same_table else now.judgements
        return build_queue(now.learner, now.scores, now.base, judgements, count, explore, allowed)

    def _card(self, position: int, reason: Reason) -> Card:
        card = Card(int(position), reason, np.array([position]))
        if reason == "audit":  # its copies were not drawn, and would skew the estimate
            return card
        others = copies(self._fit, position)
        others = others[(others != position) & ~np.isin(others, self._labels.judgements.positions)]
        return replace(card, rows=np.append(position, others))

    def _dealt(self) -> Card:
        if (card := self.deal()) is None:
            raise WorkbenchError("There is no row left to review.")
        return card

    def _show(self, card: Card | None) -> None:
        self.card = card
        self.announce()

    @param.depends("explore", "confined", watch=True)
    def _deal_again(self) -> None:
        self._show(None)

    def _follow_labels(self) -> None:
        before, self._judged = self._judged, self._labels.judgements
        self.auditing = self.auditing[~np.isin(self.auditing, self._judged.positions)]
        if (card := self.card) is not None and (card.position in self._judged.positions):
            if card.position not in before.positions or self._judged.positions[-1] in card.rows:
                self._show(None)
        elif card is not None and np.isin(card.rows, self._judged.positions).any():
            self._show(self._card(card.position, card.reason))

    def _follow_selection(self) -> None:
        selection = self._selection
        if self._ranker.ensemble.fit.table is not self._fit.table:
            return
        brushed, self._brushed = self._brushed, selection.signature(PICK)
        mask = selection.mask()
        picked = int(mask.argmax()) if mask is not None and np.count_nonzero(mask) == 1 else None
        was_picked, self._picked = self._picked, picked
        if picked is not None and picked != was_picked:
            self._show(self._card(picked, "chosen"))
        elif (self.confined and brushed != self._brushed) or (
            picked is None and was_picked is not None and was_picked == self.focus
        ):
            self._show(None)

    def _follow_refit(self) -> None:
        before, self._fit = self._fit, self._ranker.ensemble.fit
        if self._fit.table is not before.table:
            self._skips, self.auditing, self._picked = [], np.arange(0), None
            self._judged = self._labels.judgements
            self._show(None)
