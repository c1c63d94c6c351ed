"""Conditions, kinds of anomaly, the rules that describe them, and their exports."""

from workbench.rules.centres import Centres
from workbench.rules.conditions import OPERATORS, Condition, mask_all
from workbench.rules.describer import Describer
from workbench.rules.ruleset import NORMAL, Rule, RuleSet
from workbench.rules.wording import in_words

__all__ = [
    "NORMAL",
    "OPERATORS",
    "Centres",
    "Condition",
    "Describer",
    "Rule",
    "RuleSet",
    "in_words",
    "mask_all",
]
