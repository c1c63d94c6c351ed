"""All that the standalone page knows. Whatever can be worked out beforehand is worked out here."""

import hashlib
from base64 import b64encode
from typing import Any

import numpy as np
import pandas as pd

from workbench.conditions.moments import are_times_of_day
from workbench.ensembles import combine, reasons
from workbench.ensembles.agreement import SAMPLE_ROWS
from workbench.feedback import highest
from workbench.rules import in_words
from workbench.state.label_files import key_text
from workbench.state.ranking import Ranking
from workbench.state.workspace import Workspace
from workbench.tables import Table
from workbench.views import theme
from workbench.views.axes import DateAxis, NumberAxis, axis_for
from workbench.views.formats import cell_text, shorten
from workbench.views.glyph_matrix.pane import LineupAgreement

MOST_ROWS = 50_000
MOST_CELLS = 1_500_000  # of values and scores, which keeps a wide table's file small too
LONGEST_CELL = 200
EXPLAINED_ROWS = 100
HEIGHT_STEPS = 2**31
_FEWEST_ROWS = 500


def public_columns(table: Table) -> list[str]:
    return [name for name, role in table.roles.items() if role != "ignored"]


def choose_rows(ranking: Ranking, whole: LineupAgreement, max_rows: int | None) -> np.ndarray:
    """All rows if there is room, or else the labelled and top ones, filled up with a sample."""
    fit, labels = ranking.fit, ranking.judgements
    if max_rows is None:
        width = len(public_columns(fit.table)) + len(fit.ids)
        max_rows = min(MOST_ROWS, max(MOST_CELLS // width, _FEWEST_ROWS))
    shuffled = np.random.default_rng(fit.seed).permutation(len(ranking.scores))
    in_bulk = shuffled[np.isin(shuffled, labels.positions[~labels.single])]
    by_need = [
        labels.positions[labels.single],
        highest(ranking.scores, -(-max_rows // 5)),
        whole.agreement.top_rows.T.ravel(),
        in_bulk[: max_rows // 2],
        shuffled,
    ]
    return np.sort(pd.unique(np.concatenate(by_need))[: max(max_rows, len(by_need[0]) + 1)])


def contents(
    bench: Workspace, ranking: Ranking, whole: LineupAgreement, rows: np.ndarray, xy: np.ndarray
) -> dict[str, Any]:
    """Plain data and typed arrays. A row is named by its place among `rows`."""
    fit, table, found = ranking.fit, ranking.fit.table, whole.agreement
    places = pd.Index(rows)
    top = highest(ranking.scores[rows], EXPLAINED_ROWS)
    why = reasons(fit.model, table.frame.iloc[rows[top]], ranking.weights)
    scores = fit.scores[rows]
    return {
        "name": table.name,
        "fingerprint": hashlib.sha256(np.sort(table.public_keys).tobytes()).hexdigest()[:24],
        "tableRows": len(table.frame),
        "keys": key_text(table.public_keys[rows]),
        "names": _coded(table.frame.index[rows].to_flat_index().to_series()),
        "columns": [_column(table, name, rows) for name in public_columns(table)],
        "x": _typed(xy[:, 0], "float32"),
        "y": _typed(xy[:, 1], "float32"),
        "components": fit.ids,
        "scores": [_typed(column, "float32") for column in scores.T],
        "weights": ranking.weights.tolist(),
        "correction": _typed(ranking.scores[rows] - combine(scores, ranking.weights), "float64"),
        "whole": {
            "tau": found.tau.tolist(),
            "topRows": [places.get_indexer(each).tolist() for each in found.top_rows],
            "topRanks": found.top_ranks.tolist(),
            "count": whole.count,
            "used": found.rows_used,
        },
        "lottery": _typed(np.random.default_rng(fit.seed).permutation(len(rows)), "uint32"),
        "sampleRows": SAMPLE_ROWS,
        "reasons": dict(zip(top.tolist(), why, strict=True)),
        "rules": _rules(bench, rows),
        "labels": _labels(bench, places),
    }


def _column(table: Table, name: str, rows: np.ndarray) -> dict[str, Any]:
    values = table.frame[name].iloc[rows]
    column = {
        "name": name,
        "role": table.roles[name],
        "numeric": values.dtype.kind in "iuf",
        **_coded(values),
    }
    if name in table.scored_columns:
        axis = axis_for(name, values)
        column["heights"] = _typed(axis.heights(values) * HEIGHT_STEPS, "uint32")
        column["ticks"] = axis.labels
        column["gaps"] = axis.has_gaps
        if isinstance(axis, NumberAxis):
            column |= {"knots": np.array(axis.knots).tolist(), "digits": axis.digits}
        if isinstance(axis, DateAxis):
            column["time"] = "clock" if are_times_of_day(values) else "date"
    return column


def _coded(values: pd.Series) -> dict[str, Any]:
    """The distinct values in order, as text, and each row's number among them. 0 is a gap."""
    if values.dtype.kind not in "iufM":
        values = values.astype(object).map(cell_text, na_action="ignore")
    codes, distinct = pd.factorize(values, sort=True)
    texts = [shorten(cell_text(value), LONGEST_CELL) for value in distinct.tolist()]
    return {"texts": ["", *texts], "codes": _typed(codes + 1, np.min_scalar_type(len(texts)).name)}


def _rules(bench: Workspace, rows: np.ndarray) -> list[dict[str, Any]]:
    """Return the rules in force. Any other may quote a column that has since been ignored."""
    rules, colours = bench.rules, bench.rules.colours
    return [
        {
            "kind": rule.kind,
            "colour": colours.get(rule.kind, theme.NORMAL),
            "words": in_words(rule.conditions),
            "count": int(rules.mask(rule).sum()),
            "mask": _typed(rules.mask(rule)[rows], "uint8"),
        }
        for rule in rules.in_force()
        if rule.enabled
    ]


def _labels(bench: Workspace, places: pd.Index) -> list[tuple[int, dict[str, str]]]:
    labels = bench.labels.frame[["label", "kind", "note", "author", "source"]].fillna("")
    at = places.get_indexer(bench.table.frame.index.get_indexer(labels.index))
    return list(zip(at[at >= 0].tolist(), labels[at >= 0].to_dict("records"), strict=True))  # type: ignore[arg-type]


def _typed(values: np.ndarray, dtype: str) -> dict[str, str]:
    packed = np.ascontiguousarray(values, np.dtype(dtype).newbyteorder("<"))
    return {"dtype": dtype, "base64": b64encode(packed.data).decode()}
