"""The default learner: a direct search for the short list of rules with the best expected F1."""

from dataclasses import dataclass

import numpy as np

from workbench.conditions.condition import Condition
from workbench.rules.cover import Conditions, Cover, Draft, size, without
from workbench.rules.examples import Examples
from workbench.rules.kinds import Kinds

LONGEST_RULE = 4
STRICTNESS = (1, 4, 20)
"""While a rule grows, its unwanted rows together count this many times its wanted ones."""
PRICE = 0.01
"""A condition must add this share of all there is to gain."""
LEVEL_LABELS = 0.6
"""A further category in a list must add this share of what a labelled anomaly does.

Among dozens of categories, some always hold one by luck, and the list would memorise the labels.
"""
LABELS_SHARE = 0.3
LEAST_LABEL_WEIGHT = 4.0
OTHER_KIND = 0.7
"""The credit for an anomaly caught under the wrong kind, where no person named either kind."""


def expected_gains(examples: Examples, kinds: Kinds, cutoff: float) -> Cover:
    """Return the cover in which a row gains by as much as its chance is above the cut-off."""
    weights, chances, labelled = examples.weights.copy(), examples.chances, examples.labelled
    # However large the table, the labels keep a say.
    mass = weights * chances
    share = LABELS_SHARE * mass[~labelled].sum() / max(mass[labelled].sum(), 1)
    label_weight = max(LEAST_LABEL_WEIGHT, share)
    weights[labelled] *= label_weight
    kind = np.arange(len(kinds.names))[:, None]
    unnamed = (kind >= kinds.named) & (examples.kinds >= kinds.named)
    credit = np.where(kind == examples.kinds, 1, OTHER_KIND * unnamed)
    gains = weights * (chances * credit - cutoff)
    price = PRICE * gains.max(axis=0).clip(0).sum()
    return Cover(examples, gains, price, max(price, LEVEL_LABELS * label_weight * (1 - cutoff)))


def normal_gains(examples: Examples) -> Cover:
    """Return the cover for the normal class, which rewards normal rows and punishes anomalies."""
    anomalous = examples.weights * examples.chances
    normal = examples.weights - anomalous
    sure = anomalous * (examples.chances >= 0.5)
    penalty = 2 / max(sure.sum(), 1)  # for each anomaly
    gains = normal / max(normal.sum(), 1) - penalty * sure
    return Cover(examples, gains[None], 2 * PRICE, max(2 * PRICE, penalty))


@dataclass(frozen=True)
class Search:
    cover: Cover

    def drafts(self, most: int, kinds: list[int]) -> list[Draft]:
        """Return a rule for each of `kinds`, then any rule that pays, in `most` conditions."""
        cover, drafts = self.cover, []
        for kind in kinds:
            gains = cover.gains[kind]
            gains = np.where(cover.examples.kinds == kind, gains, gains.clip(max=0))
            if conditions := self.grown(gains):
                drafts.append(Draft(kind, conditions))
        drafts = self.refined(drafts)
        hopeful = list(range(len(cover.gains)))
        while hopeful and size(drafts) < most + LONGEST_RULE:
            earned, value = cover.earned(drafts), cover.value(drafts)
            rules = [Draft(kind, self.grown(cover.gains[kind] - earned)) for kind in hopeful]
            rules = [
                r
                for r in rules
                if r.conditions and cover.value([r, *drafts]) > value and self._has_hit(r, drafts)
            ]
            hopeful = [rule.kind for rule in rules]
            if rules:
                drafts = self.refined(max(([r, *drafts] for r in rules), key=cover.value))
        while size(drafts) > most:
            fewer = cover.pruned(drafts, size(drafts) - 1)
            if size(fewer) == size(drafts):
                break
            drafts = self.refined(fewer)
        return drafts

    def _has_hit(self, rule: Draft, others: list[Draft]) -> bool:
        """Whether the rule adds a labelled anomaly. Rows that are merely odd are no kind."""
        examples = self.cover.examples
        hits = examples.labelled & (examples.chances > 0) & self.cover.mask(rule.conditions)
        return bool(np.any(hits & (self.cover.earned(others) <= 0)))

    def refined(self, drafts: list[Draft]) -> list[Draft]:
        """Return the drafts with each one improved, given the others."""
        drafts = list(drafts)
        for position, (kind, conditions) in enumerate(drafts):
            stakes = self.cover.at_stake(drafts, position)
            drafts[position] = Draft(kind, self._improved(conditions, stakes))
        return drafts

    def grown(self, gains: np.ndarray, longest: int = LONGEST_RULE) -> Conditions:
        """Return the best rule found for these gains, which is empty if no row is worth it."""
        if gains.max() <= 0 or not self.cover.examples.grid.axes:
            return ()
        starts = dict.fromkeys(self._narrowed(gains, each, longest) for each in STRICTNESS)
        rules = [self._improved(start, gains) for start in starts if start]
        return max(rules, key=lambda rule: self._worth(rule, gains), default=())

    def _narrowed(self, gains: np.ndarray, strictness: float, longest: int) -> Conditions:
        """Grow a rule greedily. Unwanted rows count lightly at first, so rare rows are found."""
        wanted, unwanted = gains.clip(0), gains.clip(max=0)
        conditions: Conditions = ()
        while len(conditions) < longest:
            inside = self.cover.mask(conditions)
            loss = -unwanted @ inside
            lightness = min(1, strictness * (wanted @ inside) / loss) if loss else 1
            condition = self._best(wanted + lightness * unwanted, inside)
            left = inside & self.cover.mask((condition,))
            if not wanted @ left or (conditions and left.sum() == inside.sum()):
                break
            conditions = (*conditions, condition)
        return conditions

    def _improved(self, conditions: Conditions, gains: np.ndarray) -> Conditions:
        """Replace or drop one condition at a time for as long as that helps."""
        worth, place, unchanged = self._worth(conditions, gains), 0, 0
        while unchanged < len(conditions):
            place %= len(conditions)
            others = tuple(without(conditions, place))
            best = self._best(gains, self.cover.mask(others))
            place, unchanged = place + 1, unchanged + 1
            for option in ((*others[: place - 1], best, *others[place - 1 :]), others):
                if option and (better := self._worth(option, gains)) > worth + 1e-9:
                    conditions, worth, unchanged = option, better, int(option is not others)
        return conditions

    def _best(self, gains: np.ndarray, among: np.ndarray) -> Condition:
        return self.cover.examples.grid.best(gains, among, self.cover.level_price)

    def _worth(self, conditions: Conditions, gains: np.ndarray) -> float:
        inside = gains[self.cover.mask(conditions)]
        if inside.max(initial=0) <= 0:
            return -np.inf
        return inside.sum() - self.cover.cost(conditions)
