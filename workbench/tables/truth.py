"""Which values of the truth column are anomalies, and which other columns give them away."""

from typing import Any

import numpy as np
import pandas as pd

from workbench.errors import WorkbenchError
from workbench.sampling import sample_rows
from workbench.tables.notes import Note, counted, listed, quoted

NORMAL_WORDS = frozenset(
    {"normal", "benign", "negative", "inlier", "nominal", "legit", "legitimate", "genuine", "ok"}
    | {"good", "healthy", "pass", "valid", "none", "no", "n", "false", "0"}
)
FLAG_WORDS = frozenset({"1", "-1", "y", "yes", "true", "t"})
LEAK_SAMPLE = 20_000


def truth_kinds(values: pd.Series, anomalies: list[Any]) -> pd.Series:
    """Each row's kind of anomaly, or "normal"."""
    codes, levels, anomalous = _judge(values, anomalies)
    nameless = FLAG_WORDS | NORMAL_WORDS if len(levels) <= 2 else {"normal"}
    kinds = [
        ("anomaly" if _key(level) in nameless else level) if flag else "normal"
        for level, flag in zip(levels, anomalous, strict=True)
    ]
    return pd.Series(
        pd.array([*kinds, "normal"], "str").take(codes), values.index, name=values.name
    )


def truth_notes(frame: pd.DataFrame, roles: dict[str, str], anomalies: list[Any]) -> list[Note]:
    name = next((name for name, role in roles.items() if role == "truth"), None)
    if name is None:
        if anomalies:
            raise WorkbenchError(
                "Name the column that holds these anomalies with truth= (--truth)."
            )
        return []
    codes, levels, anomalous = _judge(frame[name], anomalies)
    truth = np.array([*anomalous, False])[codes]
    known = set(map(_key, levels))
    if absent := [value for value in anomalies if _key(_spelling(value)) not in known]:
        raise WorkbenchError(
            f"{quoted(name)} never holds {listed(absent)}. It holds {listed(levels, 10)}."
        )
    odd = [level for level, flag in zip(levels, anomalous, strict=True) if flag]
    guess = (
        f"The anomalies in the truth {quoted(name)} are taken to be {listed(odd) or 'none'}"
        f" ({counted(truth.sum(), 'row')}). To change that, give anomalies= (--anomalies)."
    )
    return ([] if anomalies else [Note(guess)]) + _leak_notes(frame, roles, truth)


def _judge(values: pd.Series, anomalies: list[Any]) -> tuple[np.ndarray, list[str], list[bool]]:
    """Each row's level (-1 for a gap, which is normal), the levels, and which are anomalous."""
    codes, found = pd.factorize(values, sort=True)
    levels = [_spelling(level) for level in found.tolist()]
    keys = [_key(level) for level in levels]
    if anomalies:
        wanted = {_key(_spelling(value)) for value in anomalies}
        return codes, levels, [key in wanted for key in keys]
    counts = np.bincount(codes + 1, minlength=len(levels) + 1)
    return codes, levels, _guess(keys, counts[1:], gaps=counts[0])


def _spelling(value: Any) -> str:
    return quoted(value) if isinstance(value, float) else str(value)


def _key(level: str) -> str:
    key = level.strip().lower().removesuffix(".0").rstrip(".")
    return {"true": "1", "false": "0"}.get(key, key)


def _guess(keys: list[str], counts: np.ndarray, gaps: int) -> list[bool]:
    """All but the values that say "normal"; or else all but the commonest."""
    normal = [
        key in NORMAL_WORDS or key.startswith(("no ", "not ", "non-", "no_", "not_"))
        for key in keys
    ]
    says_so = any(normal) and (len(keys) <= 2 or "0" not in keys)
    if says_so or gaps > counts.sum():  # with that many gaps, only the anomalies were filled in
        return [not flag for flag in normal]
    return [place != counts.argmax() for place in range(len(keys))]


def _leak_notes(frame: pd.DataFrame, roles: dict[str, str], truth: np.ndarray) -> list[Note]:
    rows = sample_rows(len(frame), LEAK_SAMPLE)
    truth = truth[rows]
    if min(truth.sum(), (~truth).sum()) < 5:
        return []
    leaks, flags = [], []
    for name, role in roles.items():
        if role not in ("numeric", "categorical"):
            continue
        cells = frame[name].cat.codes if role == "categorical" else frame[name]
        values = cells.to_numpy()[rows]
        is_flag = ((values == values.min()) | (values == values.max())).all()
        if is_flag:
            flags.append(name)
        if (
            _levels_tell(values, truth)
            if is_flag or role == "categorical"
            else _separates(values, truth)
        ):
            leaks.append(name)
    # Flags that stand together after the truth are one set, though some may seldom be raised.
    names = list(roles)
    after = names[list(roles.values()).index("truth") + 1 :]
    if set(after) <= set(flags) and 2 * len(set(after) & set(leaks)) > len(after):
        leaks = [name for name in names if name in leaks or name in after]
    if not leaks:
        return []
    text = (
        f"{listed(leaks, 8)} nearly give{'s' * (len(leaks) == 1)} the truth away. What is known"
        " only afterwards should not be scored. To leave it out, give ignore= (--ignore)."
    )
    return [Note(text, {"ignore": leaks}, "Ignore it" if len(leaks) == 1 else "Ignore them")]


def _separates(values: np.ndarray, truth: np.ndarray) -> bool:
    """Does one threshold part nearly all anomalies from nearly all normal rows?"""
    odd, usual = np.sort(values[truth]), values[~truth]
    gaps = np.isnan(odd).mean(), np.isnan(usual).mean()
    if max(gaps) > 0.5:
        return abs(gaps[0] - gaps[1]) > 0.98
    odd = odd[~np.isnan(odd)]
    edge = len(odd) // 50
    mistaken = min((usual >= odd[edge]).sum(), (usual <= odd[-1 - edge]).sum())
    return bool(mistaken <= 0.05 * min(len(odd), len(usual)))


def _levels_tell(values: np.ndarray, truth: np.ndarray) -> bool:
    """Are some levels all but certain to be anomalies?"""
    codes = pd.factorize(values, use_na_sentinel=False)[0]
    counts, odd = np.bincount(codes), np.bincount(codes, truth)
    telling = (odd >= 0.98 * counts) & (counts * np.log(truth.mean()) < -12) & (counts >= 5)
    is_flag = len(counts) == 2 and truth.mean() < 0.2
    return bool(odd[telling].sum() >= (0.1 if is_flag else 0.9) * truth.sum())
