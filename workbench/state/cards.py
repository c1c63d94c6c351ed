"""Review cards, and who is looking at which."""

import time
from dataclasses import dataclass
from typing import Literal, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

CLAIM_SECONDS = 900.0  # after which a card left open is dealt to others as well

Reason: TypeAlias = Literal["likely", "unlike", "audit", "chosen"]


@dataclass(frozen=True, eq=False)
class Card:
    """The row under review."""

    position: int
    reason: Reason
    rows: np.ndarray  # what a label goes to: the row and its unlabelled copies


class Claims:
    """The card that each reviewer of a project holds, so that the others are dealt another."""

    def __init__(self) -> None:
        self._held: WeakKeyDictionary[object, tuple[Card, float]] = WeakKeyDictionary()

    def hold(self, reviewer: object, card: Card | None) -> None:
        if card is None:
            self._held.pop(reviewer, None)
        else:
            self._held[reviewer] = card, time.monotonic()

    def of_others(self, reviewer: object) -> np.ndarray:
        """Return the positions of the rows that other reviewers hold."""
        oldest = time.monotonic() - CLAIM_SECONDS
        held = self._held.copy().items()
        rows = [card.rows for who, (card, since) in held if who is not reviewer and since > oldest]
        return np.concatenate([np.arange(0), *rows])
