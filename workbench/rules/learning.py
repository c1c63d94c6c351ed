"""Learns rules from labels, by the direct search or by the paper's tree."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.conditions.condition import Condition, mask_all
from workbench.rules.adoa import AutomaticLabels
from workbench.rules.chances import AnomalyChances, seconded
from workbench.rules.cover import Cover, Draft, size
from workbench.rules.examples import Examples, Sampler
from workbench.rules.ruleset import NORMAL, Rule
from workbench.rules.search import LONGEST_RULE, Search, expected_gains, normal_gains
from workbench.rules.spreading import spread
from workbench.rules.tree import tree_drafts

MOST_CONDITIONS = 12
NORMAL_CONDITIONS = 2
"""Of the most conditions, those set aside for the normal class."""
CONDITIONS_PER_NAMED_KIND = 3

Learnt = list[tuple[str, list[Condition]]]


def learn_from_chances(
    sampler: Sampler, chances: AnomalyChances, kept: Sequence[Rule] = (), most: int | None = None
) -> Learnt:
    """Learn rules from each row's chance of being an anomaly, where no `kept` rule decides."""
    most = _allowance(sampler, most)
    room = most - NORMAL_CONDITIONS

    def measure() -> Cover:
        examples = sampler.draw(chances.by_row)
        examples = replace(examples, chances=spread(examples, sampler.values, chances))
        examples = replace(examples, chances=seconded(examples, sampler.values, sampler.seed))
        return _beside(kept, expected_gains(examples, sampler.kinds, chances.cutoff))

    cover = measure()
    described = {rule.kind for rule in kept if rule.decides}
    wanting = [at for at, name in enumerate(sampler.kinds.names) if name not in described]
    drafts = Search(cover).drafts(room, wanting)
    # A sample can miss the few ordinary rows that swamp a rule for rarer ones. Look at them all.
    covered = [np.flatnonzero(mask_all(draft.conditions, sampler.frame)) for draft in drafts]
    if sum(map(sampler.favour, covered)):
        cover = measure()
        drafts = Search(cover).refined(drafts)
    return _with_normal(cover.finished(drafts, room), cover.examples, sampler, most)


def learn_as_published(
    sampler: Sampler,
    labels: AutomaticLabels,
    kept: Sequence[Rule] = (),
    most: int | None = None,
) -> Learnt:
    """Learn rules from a decision tree on ADOA's weighted labels."""
    most = _allowance(sampler, most)
    examples = sampler.draw(labels.anomalous.astype(float))
    examples = replace(examples, weights=examples.weights * labels.weights[examples.positions])
    cover, drafts = tree_drafts(examples, len(sampler.kinds.names), sampler.seed)
    cover = _beside(kept, cover)
    # Each alone first: pruning long paths all together takes far longer.
    useful = (draft for draft in drafts if cover.earned([draft]).sum() > 0)
    drafts = list(dict.fromkeys(short for draft in useful for short in cover.pruned([draft], most)))
    return _with_normal(cover.finished(drafts, most - NORMAL_CONDITIONS), examples, sampler, most)


def _allowance(sampler: Sampler, most: int | None) -> int:
    needed = CONDITIONS_PER_NAMED_KIND * sampler.kinds.named + NORMAL_CONDITIONS
    return most or max(MOST_CONDITIONS, needed)


def _beside(kept: Sequence[Rule], cover: Cover) -> Cover:
    """Return the cover with no gain for rows that kept rules decide, as those come first."""
    gains = cover.gains.copy()
    for rule in kept:
        if rule.decides:
            gains[:, rule.mask(cover.examples.frame)] = 0
    return replace(cover, gains=gains)


def _with_normal(drafts: list[Draft], examples: Examples, sampler: Sampler, most: int) -> Learnt:
    learnt = [(sampler.kinds.names[kind], list(conditions)) for kind, conditions in drafts]
    cover = normal_gains(examples)
    room = int(np.clip(most - size(drafts), 1, LONGEST_RULE))
    if conditions := Search(cover).grown(cover.gains[0], room):
        learnt.append((NORMAL, list(cover.finished([Draft(0, conditions)], room)[0].conditions)))
    return learnt
