"""Why a row is odd, beside the rows that are most like it."""

from functools import partial

import numpy as np
import pandas as pd
from markupsafe import Markup

from workbench.context import shown_cells
from workbench.ensembles import explain, reasons
from workbench.feedback import Judgements, nearest
from workbench.state.ranking import Ranking
from workbench.views.formats import cell_text, shorten
from workbench.views.markup import tag

SHOWN_COLUMNS = 60
_COMPARED_LABELS = 5_000


def evidence(now: Ranking, judgements: Judgements, position: int) -> Markup:
    """Return a table with the columns that drive the score first. It never shows the truth."""
    table = now.fit.table
    frame, derived = table.frame, now.fit.context.by_name
    why = explain(now.fit.model, frame.iloc[[position]], now.weights)
    unscored = [x for x, role in table.roles.items() if x not in why.index and role != "truth"]
    names = [*why.index[:SHOWN_COLUMNS], *unscored[:SHOWN_COLUMNS]]
    others = _lookalikes(now, judgements, position)
    head = [tag("th", "why it is odd"), tag("th", "this row"), tag("th", "expected")]
    for other, (title, label, kind) in others.items():
        caption = f"row {cell_text(frame.index[other])}"
        tip = f"The nearest {title}: {caption}. {kind}"
        head.append(tag("th", kind or label, tag("small", caption), class_=label, title=tip))
    cells = shown_cells(table, [position, *others], names).T
    shares, expected = why["share"].to_dict(), why["expected"].to_dict()
    body = []
    for name, (own, *theirs) in zip(names, cells, strict=True):
        share = shares.get(name, 0)
        tip = f"{name}: {share:.0%} of the score" if name in shares else f"{name} is not scored"
        cell = _cell
        if name in derived:  # its gap says that there was nothing to measure
            tip, cell = f"{tip}. It is {derived[name].meaning}", partial(_cell, gap="none")
            expected[name] = expected[name] if 2 * frame[name].count() > len(frame) else np.nan
        heading = tag("td", _breakable(name), class_="bar", style=f"--share:{share:.1%}", title=tip)
        if name in shares and table.roles[name] != "datetime":  # a date needs the whole line
            usual = "" if expected[name] is None else expected[name]
            if isinstance(usual, float):  # an estimate, whose last digits mean nothing
                usual = float(f"{usual:.6g}")
            values = [cell(own, class_="own"), *map(cell, (usual, *theirs))]
        else:
            values = [_cell(own, class_="own", colspan=2 + len(theirs))]
        body.append(tag("tr", heading, *values))
    grid = tag("table", tag("thead", tag("tr", *head)), tag("tbody", *body), class_="evidence")
    if not derived:
        return grid
    # A derived value says little until it is put in words.
    (reason,) = reasons(now.fit.model, frame.iloc[[position]], now.weights)
    return tag("p", reason, class_="reason") + grid


def _lookalikes(
    now: Ranking, judgements: Judgements, position: int
) -> dict[int, tuple[str, str, str]]:
    """Return the nearest ordinary row and labelled row: what each is, its label and its kind."""
    space, sample, found = now.fit.space, now.learner.sample, {}
    calm = sample[now.scores[sample] <= np.quantile(now.scores[sample], 0.8)]
    calm = calm[~np.isin(calm, judgements.positions)]
    if (other := nearest(space, position, calm)) is not None:
        found[other] = ("unlabelled row with a low score", "ordinary", "")
    latest = judgements.take(slice(-_COMPARED_LABELS, None))
    if (other := nearest(space, position, latest.positions)) is not None:
        at = int(np.argmax(latest.positions == other))
        label = "anomaly" if latest.anomalous[at] else "normal"
        found[other] = (f"labelled row, {label}", label, latest.kinds[at])
    return found


def _breakable(name: str) -> Markup:
    return Markup("_<wbr>").join(name.split("_"))


def _cell(value: object, gap: str = "missing", **attributes: object) -> Markup:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return tag("td", tag("i", gap, class_="hint"), **attributes)
    text = shorten(cell_text(value), 500)
    return tag("td", text, title=text, **attributes)
