"""The review card: one row, why it is odd, and the keys that answer it."""

import numpy as np
import param
from markupsafe import Markup

from workbench.errors import WorkbenchError
from workbench.state.cards import Card
from workbench.state.label_records import ANOMALY
from workbench.state.search import LABEL_FIELDS, label_field
from workbench.state.tally import RECENT
from workbench.tables.notes import counted
from workbench.views import theme, widgets
from workbench.views.formats import cell_text
from workbench.views.link import INLINE_RANKING_ROWS, Link
from workbench.views.markup import asset, button, hint, line, tag
from workbench.views.pane import Pane
from workbench.views.review.answer_form import SKIP, UNDO, AnswerForm
from workbench.views.review.evidence import evidence

REASONS = {
    "likely": ("Highest score left", "The highest score among the rows without a label."),
    "outranked": ("Was highest left", "The scores have moved since this row was dealt."),
    "unlike": ("Unlike any reviewed", "The suspicious row least like all that were reviewed."),
    "audit": ("Random audit", "Drawn at random, to estimate what the flags miss."),
    "chosen": ("Your choice", "You picked this row, or took its label back."),
}
VARIED_SHARE = 0.2
SUGGESTED_KINDS = 50


class ReviewPane(Pane):
    heard = param.Number(0, doc="The browser's number for the last answer that it sent.")
    stylesheet = asset(__file__, "review.css")

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.review = review = self.bench.review
        self._varied = self.on_change(
            _toggle("Varied", "Mix in rows unlike any reviewed"),
            lambda on: review.param.update(explore=VARIED_SHARE if on else 0),
        )
        self._confined = self.on_change(
            _toggle("In selection", "Keep to the selected rows"),
            lambda on: review.param.update(confined=on),
        )
        self._row, self._hits = self.markup(sizing_mode="stretch_both"), self.markup()
        self._form = AnswerForm(self._hear)
        heading = widgets.Heading("Review", "Is this an anomaly?", self._varied, self._confined)
        parts = heading, self._row, self._form, self._hits
        self.layout = theme.card(widgets.column(*parts, css_classes=["review-card"]))
        settings = review.param.explore, review.param.confined
        changes = review, self.bench.labels, self.bench.history, link.param.ranking
        link.on(self._paint, *changes, *settings, self.param.heard)

    def _hear(self, turn: float, *answer: object) -> None:
        try:
            self.link.gesture(self._answer)(*answer)
        finally:
            self.heard = turn

    def _answer(self, choice: str, position: int, kind: str | None, note: str | None) -> None:
        if choice == UNDO:
            self.review.undo()
        elif position != self.review.focus:
            raise WorkbenchError("The card changed as you answered, so that answer was not used.")
        elif choice == SKIP:
            self.review.skip(position=position)
        else:
            self.review.answer(choice, kind if choice == ANOMALY else None, note, position=position)
        self._deal()  # now, so that the other panes mark the next row in the same repaint

    def _deal(self) -> Card | None:
        # A big table's next card comes from the last ranking, and does not wait for the new one.
        big = len(self.table.frame) > INLINE_RANKING_ROWS
        return self.review.deal(self.link.ranking if big else None)

    def _paint(self) -> None:
        card, review, labels = self._deal(), self.review, self.bench.labels.records
        self._varied.show(review.explore > 0)
        self._confined.show(review.confined)
        own = labels[labels.position == (card.position if card else -1)]
        stored = {name: "".join(label_field(own, name)) for name in LABEL_FIELDS}
        self._row.show(*([self._nothing_left()] if card is None else self._describe(card, stored)))
        kind = self._ruled_kind(card) if card and not stored["label"] else stored["kind"]
        self._form.card = {
            "key": card and str(self.table.keys[card.position]),
            "position": card and card.position,
            "labelled": bool(stored["label"]),
            "stored": stored,
            "shown": stored | {"kind": kind},
            "kinds": sorted(set(labels.kind[labels.anomalous]) - {""})[:SUGGESTED_KINDS],
            "canUndo": review.can_undo,
            "heard": self.heard,
        }
        self._hits.show(self._hit_rate())

    def _describe(self, card: Card, stored: dict[str, str]) -> list[Markup]:
        now = self.link.ranking
        if self.changed("evidence", card, now.fit):
            self._evidence = evidence(now, self.bench.labels.judgements, card.position)
        outranked = card.reason == "likely" and (stored["label"] or self.review.is_outranked(now))
        reason = "outranked" if outranked else card.reason
        title, why = REASONS[reason]
        if card.reason == "audit":  # a rank would sway the answer
            facts = [f"{max(len(self.review.auditing), 1):,} to go"]
        else:
            facts = [f"rank {np.count_nonzero(now.scores > now.scores[card.position]) + 1:,}"]
        if (copies := len(card.rows) - 1) > 0:
            facts.insert(0, f"with {counted(copies, 'copy', 'copies')}, labelled together")
        return [
            line(
                tag("h3", f"Row {cell_text(self.table.frame.index[card.position])}", class_="clip"),
                tag("span", title, class_=f"badge {reason}", title=why),
                hint(" · ".join(facts)),
            ),
            *([self._answered(**stored)] if stored["label"] else []),
            tag("div", self._evidence, class_="scroll", data_subject=card.position),
            line(hint("Bars: share of the score. Right: the nearest rows.")),
        ]

    def _answered(self, label: str, kind: str, note: str, author: str) -> Markup:
        mine = author == self.bench.labels.author
        text = f"{'You' if mine else author or 'Someone'} labelled this row {label}"
        text += f" ({kind})" * bool(kind) + (f": “{note}”." if note else ".")
        advice = tag("span", " Skip keeps that; an answer replaces it.", class_="hint")
        return tag("p", text, advice, class_="answered" if mine else "answered by-colleague")

    def _ruled_kind(self, card: Card) -> str:
        """Return the kind of the first pinned or written rule to match. An audit is not led."""
        rules = self.bench.rules
        kept = (rule for rule in rules if rule.kept and rule.decides and card.reason != "audit")
        return next((rule.kind for rule in kept if rules.mask(rule)[card.position]), "")

    def _nothing_left(self) -> Markup:
        confined = self.review.confined and self.bench.selection.active
        text = f"No {'selected ' if confined else ''}row is left to review."
        return tag("div", text, class_="centred")

    def _hit_rate(self) -> Markup:
        hits = self.review.tally(self.link.ranking).hits[-RECENT:]
        marks = (tag("span", "▲", class_="hit") if hit else tag("span", "■") for hit in hits)
        parts = [hint("The hit rate shows here: stop when it dries up.")]
        if len(hits):
            text = f"{hits.sum()} of last {len(hits)} were anomalies"
            parts = [tag("span", *marks, class_="hits"), hint(text)]
        if skipped := len(self.review.skipped):
            tip, unskip = "Put the skipped rows back in the queue", self.review.unskip
            text = f"{skipped:,} skipped"
            parts.append(button(text, self._hits.bind(unskip), class_="small", title=tip))
        return line(*parts, class_="hit-rate")


def _toggle(label: str, tip: str) -> widgets.Toggle:
    return widgets.Toggle(label=label, tip=tip, css_classes=["small"])
