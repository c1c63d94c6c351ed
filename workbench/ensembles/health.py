"""Whether a component's scores can be trusted."""

from dataclasses import dataclass

import numpy as np

from workbench.ensembles.members import Member


@dataclass(frozen=True)
class Health:
    """`stability` is the share of its top rows that stay on top when it is fitted again."""

    degenerate: bool = False
    problems: tuple[str, ...] = ()
    stability: float = 1.0


def check_health(member: Member, raw: np.ndarray) -> Health:
    if raw.min() == raw.max():
        return Health(True, ("Every row has the same score.",))
    return Health()
