"""Lines whose fields are set apart by runs of spaces."""

import re

import numpy as np

FIELD = re.compile(r'"([^"]*)"(?!\S)|(\S+)')


def split_at_spaces(line: str, cuts: list[int]) -> list[str]:
    """At `cuts`, unless one would fall inside a word, as in a title; else at every space."""
    line = re.sub("^# ", "  ", line.rstrip())  # as NumPy marks a header
    if cuts and all(" " in line[cut - 1 : cut + 1] for cut in cuts if cut < len(line)):
        return [
            line[start:end].strip() for start, end in zip([0, *cuts], [*cuts, None], strict=True)
        ]
    return [quoted or bare for quoted, bare in FIELD.findall(line)]


def is_even(lines: list[str]) -> bool:
    """Whether every line has as many fields as the others."""
    return len({len(FIELD.findall(line)) for line in lines}) <= 1


def find_cuts(lines: list[str]) -> list[int]:
    """Where columns line up, if cells that are blank or hold spaces make that matter."""
    body = [line.rstrip() for line in lines if line.strip()]
    body = body[min(len(body) // 4, 5) :]
    if is_even(body):
        return []
    width = max(map(len, body))
    inked = np.array([any(line[at : at + 1].strip() for line in body) for at in range(width)])
    starts = (np.flatnonzero(inked[:-1] & ~inked[1:]) + 1).tolist()
    gutters = (range(start, start + inked[start:].argmax()) for start in starts)

    def crossings(place: int) -> int:  # a long name can reach into the gutter
        return sum(bool(line[place : place + 1].strip()) for line in lines)

    return [min(gutter, key=crossings) for gutter in gutters]
