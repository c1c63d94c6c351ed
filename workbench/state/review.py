"""One person's review queue."""

from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import param

from workbench.errors import WorkbenchError
from workbench.feedback import Queue, build_queue, copies
from workbench.state.cards import Card, Claims, Reason
from workbench.state.history import Step
from workbench.state.labels import Labels
from workbench.state.ranking import Ranking
from workbench.state.selection import PICK, RULE, Clause, Selection
from workbench.state.store import Content, State, Store
from workbench.state.tally import Tally
from workbench.tables import Table

AUDIT_ROWS = 30


@dataclass(frozen=True, eq=False)
class Place:
    """Where one person's review of a table stands."""

    table: Table
    card: Card | None = None
    auditing: np.ndarray = field(default_factory=lambda: np.arange(0))


class Review(State[Place]):
    """Deals rows to review. A card stays until this person leaves it, whatever others do."""

    explore = param.Number(0.2, bounds=(0, 1), doc="The share of cards unlike any reviewed.")
    confined = param.Boolean(False, doc="Whether to keep to the selection, while there is one.")

    def __init__(self, labels: Labels, selection: Selection, claims: Claims) -> None:
        super().__init__(Store(Place(labels.store.now.table)))
        self._labels, self._selection, self._claims = labels, selection, claims
        self._project, self._history = labels.store, labels.history
        self._brushed: object = selection.signature(PICK)
        self._picked: int | None = None
        self._seen = self._project.now.labels
        self._project.listen(self._follow_project)
        selection.store.listen(self._follow_selection)

    @Content
    def card(self, now: Place) -> Card | None:
        """The row under review, once one has been dealt."""
        return now.card

    @Content
    def auditing(self, now: Place) -> np.ndarray:
        """The positions drawn at random that are still to be dealt, ahead of the queue."""
        return now.auditing

    @property
    def focus(self) -> int | None:
        """The position of the row on the card."""
        card = self.card
        return None if card is None else card.position

    @property
    def skipped(self) -> np.ndarray:
        cards = (step.skipped for step in self._history.steps)
        return np.concatenate([np.arange(0), *(card.rows for card in cards if card)])

    @property
    def can_undo(self) -> bool:
        return any(map(_is_answer, self._history.steps))

    def tally(self, now: Ranking | None = None) -> Tally:
        """Return what is flagged, what has been found, and what is probably left."""
        project = self._project.now
        return Tally(now or project.ranking, project.present)

    def suggest(self, count: int, explore: float) -> np.ndarray:
        if not isinstance(count, Integral) or count < 0:
            raise WorkbenchError(f"Ask for a whole number of rows, not {count!r}.")
        if not isinstance(explore, Real) or not 0 <= explore <= 1:
            raise WorkbenchError(f"explore is a share from 0 to 1, not {explore!r}.")
        return self._queue(self._project.now.ranking, count, explore).positions

    def deal(self, now: Ranking | None = None) -> Card | None:
        """Return the card, which is dealt first if there is none. `now` may lag behind the labels.

        A row that someone else is reviewing is dealt only when no other is left.
        """
        if self.card is None:
            now = now or self._project.now.ranking
            if now.fit.table is not self.store.now.table:
                return None
            if card := self._next(now, self._claims.of_others(self)) or self._next(now):
                self._move(card=card)
        self._claims.hold(self, self.card)
        return self.card

    def is_outranked(self, now: Ranking) -> bool:
        """Return whether a row that could be dealt instead scores higher than that on the card."""
        if (position := self.focus) is None:
            return False
        taken = np.append(self._claims.of_others(self), self._project.now.present.position)
        higher = now.scores > now.scores[position]
        return bool((higher & self._allowed(now, taken)).any())

    def step_away(self) -> None:
        """Let others be dealt the row on the card, until the next `deal`."""
        self._claims.hold(self, None)

    def answer(
        self,
        label: str,
        kind: str | None = None,
        note: str | None = None,
        *,
        position: int | None = None,
    ) -> int:
        """Label the card's row and its copies as one undo step, and return how many that is.

        Parameters
        ----------
        label, kind, note
            As in `labels.mark`: a kind or note of None keeps what the row has.
        position
            That of the row which the reviewer saw. If the card has moved on, nothing is labelled.
        """
        if position is not None and position != self.focus:
            return 0
        card = self._dealt()
        source = "audit" if card.reason == "audit" else "single"
        return self._labels.mark_at(card.rows, label, kind, note=note, source=source)

    def skip(self, *, position: int | None = None) -> None:
        """Pass over the card, for this person only. `position` is as in `answer`."""
        if position is None or position == self.focus:
            card = self._dealt()
            self._history.add(Step("skipping", skipped=card))
            self._move(card=None, auditing=self.auditing[self.auditing != card.position])

    def unskip(self) -> None:
        """Put every skipped row back in the queue."""
        self._history.forget(lambda step: step.skipped)
        self._move(card=None)

    def undo(self) -> None:
        """Take back the last skip or label, and bring its card back."""
        self.bring_back(self._history.undo(_is_answer))

    def bring_back(self, undone: Step | None) -> None:
        """Show the card that a step answered, if it answered one."""
        if undone is not None and undone.skipped is not None:
            self._move(card=self._card(undone.skipped.position, undone.skipped.reason))
        elif undone is not None and undone.title == "labelling" and undone.labels:
            answered = undone.labels.replaced
            if answered.source[0] in ("single", "audit") and answered.position[0] >= 0:
                reason: Reason = "audit" if answered.source[0] == "audit" else "chosen"
                self._move(card=self._card(answered.position[0], reason))

    def audit(self, rows: int = AUDIT_ROWS) -> None:
        """Deal this many unreviewed rows, drawn at random, before the queue goes on."""
        if not isinstance(rows, Integral) or rows < 0:
            raise WorkbenchError(f"An audit takes a whole number of rows, not {rows!r}.")
        now = self._project.now
        held = self._claims.of_others(self)
        free = np.delete(np.arange(len(now.table)), np.append(now.present.position, held))
        random = np.random.default_rng([now.fit.seed, len(now.present), len(self.skipped)])
        self._move(card=None, auditing=random.choice(free, min(rows, len(free)), replace=False))

    def confine_to(self, clause: Clause) -> None:
        """Select the rows of a rule's clause and no others, and keep the queue to them."""
        self._selection.select_only(RULE, clause)
        self.confined = True

    def _next(self, now: Ranking, avoided: Any = ()) -> Card | None:
        if len(self.auditing):
            return self._card(self.auditing[np.argmin(np.isin(self.auditing, avoided))], "audit")
        queue = self._queue(now, 1, self.explore, avoided)
        if not len(queue.positions):
            return None
        return self._card(queue.positions[0], "unlike" if queue.exploring[0] else "likely")

    def _allowed(self, now: Ranking, avoided: Any) -> np.ndarray:
        selected = self._selection.mask(PICK) if self.confined else None
        allowed = np.ones(len(now.scores), bool) if selected is None else selected.copy()
        passed = np.append(self.skipped, avoided).astype(int)
        allowed[passed[passed < len(allowed)]] = False  # a claim may be on the table before
        return allowed

    def _queue(self, now: Ranking, count: int, explore: float, avoided: Any = ()) -> Queue:
        project, allowed = self._project.now, self._allowed(now, avoided)
        judgements = project.judgements if project.table is now.fit.table else now.judgements
        return build_queue(now.learner, now.scores, now.base, judgements, count, explore, allowed)

    def _card(self, position: int, reason: Reason) -> Card:
        if reason == "audit":  # its copies were not drawn, and would skew the estimate
            return Card(int(position), reason, np.array([position]))
        now = self._project.now
        others = copies(now.fit, position)
        others = others[(others != position) & ~np.isin(others, now.present.position)]
        return Card(int(position), reason, np.append(position, others))

    def _dealt(self) -> Card:
        if (card := self.deal()) is None:
            raise WorkbenchError("There is no row left to review.")
        return card

    def _move(self, **changes: Any) -> None:
        self._claims.hold(self, changes.get("card", self.card))
        self.store.commit(lambda place: replace(place, **changes))

    @param.depends("explore", "confined", watch=True)
    def _deal_again(self) -> None:
        self._move(card=None)

    def _follow_project(self) -> None:
        now = self._project.now
        seen, self._seen = self._seen, now.labels
        if now.table is not self.store.now.table:
            self._picked = None
            self._move(**vars(Place(now.table)))
            self._history.forget(lambda step: step.skipped)
        elif now.labels is not seen:
            card, labelled = self.card, now.present.position
            own = self._history.steps[-1].labels if self._history.steps else None
            if card is None or (own is not None and own.answers(card.position, seen, now.labels)):
                card = None
            elif np.isin(card.rows[1:], labelled).any():
                card = self._card(card.position, card.reason)
            if card is not self.card or np.isin(self.auditing, labelled).any():
                self._move(card=card, auditing=self.auditing[~np.isin(self.auditing, labelled)])

    def _follow_selection(self) -> None:
        selection = self._selection
        if selection.store.now.fit.table is not self.store.now.table:
            return
        brushed, self._brushed = self._brushed, selection.signature(PICK)
        mask = selection.mask()
        picked = int(mask.argmax()) if mask is not None and np.count_nonzero(mask) == 1 else None
        was_picked, self._picked = self._picked, picked
        if picked is not None and picked != was_picked:
            self._move(card=self._card(picked, "chosen"))
        elif (self.confined and brushed != self._brushed) or (
            picked is None and was_picked is not None and was_picked == self.focus
        ):
            self._move(card=None)


def _is_answer(step: Step) -> bool:
    return bool(step.skipped or step.labels)
