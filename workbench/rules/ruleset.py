"""Rules, and the ordered list of them that gives each row its kind."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.conditions.condition import Condition, mask_all
from workbench.conditions.wording import in_words
from workbench.serialised import Serialised

NORMAL = "normal"


@dataclass(frozen=True)
class Rule:
    """Rows that pass all the conditions are of this kind."""

    id: str
    kind: str
    conditions: list[Condition]
    pinned: bool = False
    enabled: bool = True
    written: bool = False
    """Written or edited by a person, not learnt."""

    @property
    def decides(self) -> bool:
        """Whether it gives rows their kind: it is enabled, and not of the normal class."""
        return self.enabled and self.kind != NORMAL

    @property
    def kept(self) -> bool:
        """Whether learning again leaves it in place."""
        return self.pinned or self.written

    def mask(self, frame: pd.DataFrame) -> np.ndarray:
        return mask_all(self.conditions, frame)

    def __str__(self) -> str:
        return f"{self.kind}: {in_words(self.conditions)}"

    def serialise(self) -> Serialised:
        return {**vars(self), "conditions": [each.serialise() for each in self.conditions]}

    @classmethod
    def deserialise(cls, serialised: Serialised) -> "Rule":
        return cls(
            **{
                **serialised,
                "conditions": list(map(Condition.deserialise, serialised["conditions"])),
            }
        )


@dataclass(frozen=True)
class RuleSet:
    """Rules in order. The first enabled anomaly rule that a row matches gives its kind."""

    rules: tuple[Rule, ...] = ()

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __len__(self) -> int:
        return len(self.rules)

    def __getitem__(self, position: int) -> Rule:
        return self.rules[position]

    def match(self, frame: pd.DataFrame) -> np.ndarray:
        """Return for each row of a typed frame the position of the rule that decides it, or -1."""
        first = np.full(len(frame), -1, np.int32)
        for position, rule in reversed(list(enumerate(self.rules))):
            if rule.decides:
                first[rule.mask(frame)] = position
        return first

    def predict(self, frame: pd.DataFrame) -> pd.Series:
        """Return for each row of a typed frame its kind, or "normal"."""
        kinds = pd.array([*(rule.kind for rule in self.rules), NORMAL], dtype="str")
        return pd.Series(kinds.take(self.match(frame)), index=frame.index, name="kind")

    def to_text(self) -> str:
        return "\n".join(f"{rule}{'' if rule.enabled else '  (disabled)'}" for rule in self.rules)

    def to_json(self) -> str:
        return json.dumps(self.serialise(), indent=2, ensure_ascii=False)

    def serialise(self) -> Serialised:
        return {"rules": [rule.serialise() for rule in self.rules]}

    @classmethod
    def deserialise(cls, serialised: Serialised) -> "RuleSet":
        return cls(tuple(map(Rule.deserialise, serialised["rules"])))
