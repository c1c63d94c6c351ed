"""Conditions, kinds of anomaly, the rules that describe them, and their exports."""

from workbench.conditions.condition import OPERATORS, Condition, mask_all
from workbench.conditions.wording import in_words
from workbench.rules.adoa import AutomaticLabels, Isolation, automatic_labels
from workbench.rules.centres import Centres
from workbench.rules.chances import AnomalyChances
from workbench.rules.checking import checked, levels_for, operators_for
from workbench.rules.describer import Describer
from workbench.rules.examples import Sampler
from workbench.rules.kinds import Kinds, group
from workbench.rules.learning import learn_as_published, learn_from_chances
from workbench.rules.ruleset import NORMAL, Rule, RuleSet

__all__ = [
    "NORMAL",
    "OPERATORS",
    "AnomalyChances",
    "AutomaticLabels",
    "Centres",
    "Condition",
    "Describer",
    "Isolation",
    "Kinds",
    "Rule",
    "RuleSet",
    "Sampler",
    "automatic_labels",
    "checked",
    "group",
    "in_words",
    "learn_as_published",
    "learn_from_chances",
    "levels_for",
    "mask_all",
    "operators_for",
]
