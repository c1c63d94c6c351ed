"""The review card: one row, why it is odd, and the keys that answer it."""

import numpy as np
from markupsafe import Markup

from workbench.state.cards import Card
from workbench.state.label_records import ANOMALY, NORMAL
from workbench.state.tally import RECENT
from workbench.tables.notes import counted
from workbench.views import theme
from workbench.views.formats import cell_text
from workbench.views.html import Action, asset, button, hint, line, tag
from workbench.views.link import INLINE_RANKING_ROWS, Link
from workbench.views.pane import Pane
from workbench.views.review.evidence import evidence

REASONS = {
    "likely": ("Highest score left", "The highest score among the rows without a label."),
    "unlike": ("Unlike any reviewed", "The suspicious row least like all that were reviewed."),
    "audit": ("Random audit", "Drawn at random, to estimate what the flags miss."),
    "chosen": ("Your choice", "You picked this row, or took its label back."),
}


class ReviewPane(Pane):
    stylesheet = asset(__file__, "review.css")

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.review = review = self.bench.review
        actions = {
            ANOMALY: lambda action: self._answer(ANOMALY, action),
            NORMAL: lambda action: self._answer(NORMAL, action),
            "skip": lambda action: self._answer(None, action),
            "undo": lambda _: review.undo(),
            "unskip": lambda _: review.unskip(),
            "confine": lambda _: review.param.update(confined=not review.confined),
            "explore": lambda _: review.param.update(explore=0 if review.explore else 0.2),
        }
        self.html = self.form("review-card", actions, sizing_mode="stretch_both")
        self.layout = theme.card(self.html)
        link.on(self._paint, "review", "labels", "ranking")

    def _answer(self, label: str | None, action: Action) -> None:
        if action.value != str(self.review.focus):
            return  # the key outran the repaint: nobody has seen the next row yet
        if label is None:
            self.review.skip()
        else:
            kind = action.fields["kind"] if label == ANOMALY else None
            self.review.answer(label, kind, action.fields["note"])
        self._deal()  # now, so that the other panes mark the next row in the same repaint

    def _deal(self) -> Card | None:
        # A big table's next card comes from the last ranking, and does not wait for the new one.
        big = len(self.table.frame) > INLINE_RANKING_ROWS
        return self.review.deal(self.link.ranking if big else None)

    def _paint(self) -> None:
        card, review = self._deal(), self.review
        toggles = [
            _toggle("Varied", "explore", review.explore > 0, "Mix in rows unlike any reviewed"),
            _toggle("In selection", "confine", review.confined, "Keep to the selected rows"),
        ]
        body = [self._nothing_left()] if card is None else self._row(card)
        self.html.show(
            theme.heading("Review", "Is this an anomaly?", *toggles),
            *body,
            self._answers(card),
            self._hit_rate(),
        )

    def _row(self, card: Card) -> list[Markup]:
        now, judgements = self.link.ranking, self.bench.labels.judgements
        if self.changed("evidence", card, now.fit):
            self._evidence = evidence(now, judgements, card.position)
        title, why = REASONS[card.reason]
        if card.reason == "audit":  # a rank would sway the answer
            facts = [f"{max(len(self.review.auditing), 1):,} to go"]
        else:
            facts = [f"rank {np.count_nonzero(now.scores > now.scores[card.position]) + 1:,}"]
        if (copies := len(card.rows) - 1) > 0:
            facts.insert(0, f"with {counted(copies, 'copy', 'copies')}, labelled together")
        for at in np.flatnonzero(judgements.positions == card.position):
            facts.insert(0, f"labelled {ANOMALY if judgements.anomalous[at] else NORMAL}")
        kinds = sorted(set(judgements.kinds[judgements.anomalous].tolist()) - {""})[:50]
        field = {"type": "text", "data_form": card.position, "autocomplete": "off"}
        return [
            line(
                tag("h3", f"Row {cell_text(self.table.frame.index[card.position])}", class_="clip"),
                tag("span", title, class_=f"badge {card.reason}", title=why),
                hint(" · ".join(facts)),
            ),
            # Another value makes it another element, so that each card opens at its top reason.
            tag("div", self._evidence, class_="scroll", data_value=card.position),
            line(hint("Bars: share of the score. Right: the nearest rows.")),
            line(
                tag(
                    "input",
                    name="kind",
                    value=self._ruled_kind(card),
                    placeholder="kind (optional; K)",
                    list="kinds",
                    data_key="k",
                    **field,
                ),
                tag("datalist", *(tag("option", value=kind) for kind in kinds), id="kinds"),
                tag("input", name="note", placeholder="note (optional)", **field),
                class_="fields",
            ),
        ]

    def _ruled_kind(self, card: Card) -> str:
        """That of the first pinned or written rule to match the row. An audit must not be led."""
        rules = self.bench.rules
        kept = (rule for rule in rules if rule.kept and rule.decides and card.reason != "audit")
        return next((rule.kind for rule in kept if rules.mask(rule)[card.position]), "")

    def _nothing_left(self) -> Markup:
        confined = self.review.confined and self.bench.selection.active
        text = f"No {'selected ' if confined else ''}row is left to review."
        return tag("div", text, class_="centred")

    def _answers(self, card: Card | None) -> Markup:
        row = None if card is None else card.position
        return line(
            _key("Anomaly", ANOMALY, row, enabled=card is not None, class_="anomaly"),
            _key("Normal", NORMAL, row, enabled=card is not None, class_="normal"),
            _key("Skip", "skip", row, enabled=card is not None),
            _key("Undo", "undo", None, enabled=self.review.can_undo),
            class_="answers",
        )

    def _hit_rate(self) -> Markup:
        hits = self.review.tally(self.link.ranking).hits[-RECENT:]
        marks = (tag("span", "▲", class_="hit") if hit else tag("span", "■") for hit in hits)
        parts = [hint("The hit rate shows here: stop when it dries up.")]
        if len(hits):
            text = f"{hits.sum()} of last {len(hits)} were anomalies"
            parts = [tag("span", *marks, class_="hits"), hint(text)]
        if skipped := len(self.review.skipped):
            tip = "Put the skipped rows back in the queue"
            parts.append(button(f"{skipped:,} skipped", "unskip", class_="small", title=tip))
        return line(*parts, class_="hit-rate")


def _key(text: str, action: str, value: object, *, enabled: bool, **attributes: object) -> Markup:
    caption = Markup("{} <kbd>{}</kbd>").format(text, text[0])
    attributes |= {"data_key": text[0].lower(), "aria_label": text, "disabled": not enabled}
    return button(caption, action, value, **attributes)


def _toggle(text: str, action: str, on: bool, tip: str) -> Markup:
    return button(text, action, class_="small", aria_pressed=str(on).lower(), title=tip)
