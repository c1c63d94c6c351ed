"""Why a row scores high: which columns drive its score, and what similar rows have there."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from workbench.ensembles.attribution import Attribution
from workbench.ensembles.clauses import gap_clause, value_clause
from workbench.ensembles.expectation import Expectation
from workbench.ensembles.model import EnsembleModel
from workbench.ensembles.subspaces import feature_positions
from workbench.errors import WorkbenchError

_MOST_NAMED = 3
_NAMED_SHARE = 0.25
"""A reason names the columns that have at least this much of the first column's share."""
_GAP_SHARE = 0.01
"""Missing cells make one clause, which counts those with at least this much of its share."""
_BLOCK_CELLS = 500_000
_GAPS = ""
"""Stands for all of a row's missing cells, as what a clause is about."""


class _Explainer:
    """Holds what explanations need beyond the model, with the columns in name order."""

    def __init__(self, model: EnsembleModel) -> None:
        ordinary = model.scaler.transform(model.ordinary)
        features = model.scaler.features
        self.columns = sorted({feature.column for feature in features})
        numbers = {column: number for number, column in enumerate(self.columns)}
        self.column_of = np.array([numbers[feature.column] for feature in features])
        self.order = feature_positions(ordinary, self.columns)
        self.attribution = Attribution(model, ordinary.values, self.order)
        self.expectation = Expectation(model, ordinary.values, self.order, self.column_of)

    def shares(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each column's share of each row's score."""
        by_feature = self.attribution.shares(values, weights)
        by_column = np.zeros((len(values), len(self.columns)))
        np.add.at(by_column.T, self.column_of[self.order], by_feature.T[self.order])
        return by_column


_explainers: WeakKeyDictionary[EnsembleModel, _Explainer] = WeakKeyDictionary()


def explain(model: EnsembleModel, frame: pd.DataFrame, weights: np.ndarray) -> pd.DataFrame:
    """Return the value, expected value and share of each column of one row, largest share first.

    `expected` is the usual value of the row's own group, or else what rows that are similar in the
    other columns have; a date has none. A column whose value is the expected one gets no share,
    unless it is the first.
    """
    if len(frame) != 1:
        raise WorkbenchError(f"An explanation is of one row, not {len(frame)}.")
    explainer, values = _explainer(model), model.space(frame).values
    shares = explainer.shares(values, weights)[0]
    own, numbers = frame[explainer.columns].to_numpy(object), np.arange(len(shares))
    gaps = pd.isna(own)
    usual = _expected(model, frame, values, gaps, np.zeros_like(numbers), numbers)
    expected = np.array(usual, object)
    idle = np.where(gaps[0], np.nan, own[0]) == expected
    shares[idle & (numbers != shares.argmax())] = 0
    ranked = np.argsort(-shares, kind="stable")
    columns = [explainer.columns[number] for number in ranked]
    table = {
        "value": own[0, ranked],
        "expected": expected[ranked],
        "share": shares[ranked] / shares.sum(),
    }
    index = pd.Index(columns, name="column")
    return pd.DataFrame({name: pd.Series(v, index, v.dtype) for name, v in table.items()})


def reasons(model: EnsembleModel, frame: pd.DataFrame, weights: np.ndarray) -> list[str]:
    """Return a sentence for each row of a typed frame, on its columns with the largest shares."""
    size = 1 + _BLOCK_CELLS // len(model.scaler.features)
    blocks = (frame.iloc[start : start + size] for start in range(0, len(frame), size))
    return [reason for block in blocks for reason in _reasons(model, block, weights)]


def _explainer(model: EnsembleModel) -> _Explainer:
    if model not in _explainers:
        _explainers[model] = _Explainer(model)
    return _explainers[model]


def _expected(
    model: EnsembleModel,
    frame: pd.DataFrame,
    values: np.ndarray,
    gaps: np.ndarray,
    rows: np.ndarray,
    numbers: np.ndarray,
) -> list[Any]:
    """Return the expected value for each pair of a row and a column's number."""
    explainer = _explainer(model)
    expected = explainer.expectation.values(values, gaps, rows, numbers)
    by_group = model.context.usual_values(frame)
    for at, (row, number) in enumerate(zip(rows.tolist(), numbers.tolist(), strict=True)):
        column = explainer.columns[number]
        if column in by_group and not np.isnan(by_group[column][row]):
            expected[at] = float(by_group[column][row])
        elif column in model.encoder.usual:
            expected[at] = model.encoder.usual[column]
    return expected


def _reasons(model: EnsembleModel, frame: pd.DataFrame, weights: np.ndarray) -> list[str]:
    explainer, space = _explainer(model), model.space(frame)
    shares = explainer.shares(space.values, weights)
    derived = model.context.by_name
    gaps = frame[explainer.columns].isna().to_numpy() & ~np.isin(explainer.columns, list(derived))
    gap_shares = shares * gaps
    shares = _with_gaps_pooled(shares, gap_shares)
    ranked = np.argsort(-shares, axis=1, kind="stable")[:, :_MOST_NAMED]
    largest = np.take_along_axis(shares, ranked, axis=1)
    rows, places = np.nonzero(largest >= _NAMED_SHARE * largest[:, :1])
    numbers = ranked[rows, places]
    expected = _expected(model, frame, space.values, gaps, rows, numbers)
    cells = {n: frame[explainer.columns[n]].tolist() for n in np.unique(numbers).tolist()}
    codes = dict(zip(model.encoder.code_columns, space.codes.T, strict=True))
    records = frame.to_dict("records") if derived else []
    grouped = {name: each.name for name, each in model.context.against_groups.items()}
    # By row, and by the column that it is about. A column gets one clause.
    clauses: list[dict[str, str]] = [{} for _ in range(len(frame))]
    stated: list[set[str]] = [set() for _ in clauses]  # by a derived column
    for row, number, usual in zip(rows.tolist(), numbers.tolist(), expected, strict=True):
        column, value = explainer.columns[number], cells[number][row]
        if column in grouped and not pd.isna(records[row][grouped[column]]):
            column = grouped[column]  # its sentence gives the value, and names the group
        if column in derived:
            said = "" if pd.isna(value) else derived[column].sentence(records[row])
            about = next((x for x in frame if said.startswith(f"{x} is ")), column)
            if said != gap_clause([about]) or not gaps[row].any():
                about = _GAPS if said and pd.isna(records[row][about]) else about
                if said and about not in stated[row]:
                    clauses[row][about] = said  # it says more than the column's own clause
                    stated[row].add(about)
                continue
        if gaps[row, number] or column in derived:
            count = np.count_nonzero(gap_shares[row] >= _GAP_SHARE * gap_shares[row].sum())
            missing = np.argsort(-(gap_shares[row] + gaps[row]), kind="stable")
            names = [explainer.columns[x] for x in missing[: max(count, 1)] if gaps[row, x]]
            clauses[row].setdefault(_GAPS, gap_clause(names))
        elif value != usual or not clauses[row]:
            unseen = column in codes and codes[column][row] < 0
            clauses[row].setdefault(column, value_clause(column, value, usual, unseen=unseen))
    return ["; ".join(parts.values()) for parts in clauses]


def _with_gaps_pooled(shares: np.ndarray, gap_shares: np.ndarray) -> np.ndarray:
    """Add up the shares of each row's gaps under the largest one, since an outage is one cause."""
    pooled = shares - gap_shares
    pooled[np.arange(len(shares)), gap_shares.argmax(axis=1)] += gap_shares.cumsum(axis=1)[:, -1]
    return pooled
