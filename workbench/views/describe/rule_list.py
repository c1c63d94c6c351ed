"""The rules by class, with what each covers and all that can be done to it."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple

import param
from markupsafe import Markup

from workbench.errors import WorkbenchError
from workbench.rules import NORMAL, Rule, in_words
from workbench.state.rules import Rules
from workbench.state.selection import RULE
from workbench.tables.notes import counted
from workbench.views import theme, widgets
from workbench.views.describe.attention import Attention
from workbench.views.describe.editor import RuleEditor, as_seen
from workbench.views.describe.fields import WRAP
from workbench.views.link import Link
from workbench.views.markup import asset, button, hint, line, tag
from workbench.views.pane import Pane

METHODS = {"usual method": "default", "narrow rules": "narrow", "ADOA tree": "adoa"}


class Export(NamedTuple):
    title: str
    filename: str
    write: Callable[[Rules], str]
    remark: str = ""


EXPORTS = {
    "sqlite": Export(
        "SQLite",
        "rules.sql",
        partial(Rules.to_query, dialect="sqlite"),
        "The first line names the table. Load it with .import --csv.",
    ),
    "duckdb": Export(
        "DuckDB",
        "rules.sql",
        partial(Rules.to_query, dialect="duckdb"),
        "For other rows, change the file or table on the first line.",
    ),
    "typed-sql": Export(
        "typed SQL",
        "rules.sql",
        partial(Rules.to_query, typed=True),
        "Only for a table whose numbers, dates, categories and gaps you have cleaned.",
    ),
    "pandas": Export(
        "pandas",
        "rules.py",
        Rules.to_pandas,
        "For df = pd.read_csv(file), best with dtype=str, keep_default_na=False.",
    ),
    "text": Export("text", "rules.txt", Rules.to_text),
    "json": Export("JSON", "rules.json", Rules.to_json),
}


class RulesPane(Pane):
    stylesheet = asset(__file__, "describe.css")

    learning = param.Boolean(doc="Whether rules are being generated.")

    def __init__(self, link: Link, attention: Attention) -> None:
        super().__init__(link)
        self._attention, self._rules = attention, link.bench.rules
        formats = {f"export: {each.title}": name for name, each in EXPORTS.items()}
        self._class = widgets.Select(label="Class", width=130)
        self._method = widgets.Select(label="Method", options=METHODS)
        self._format = widgets.Select(label="Export", options={"export…": "", **formats}, width=130)
        self._generate = self.button("Generate rules", self._learn, css_classes=["primary"])
        # Its words follow the brush, and a Button would have the page laid out at each change.
        self._write = self.markup(sizing_mode=None)
        self._editor = RuleEditor(link)
        self._list = self.markup("rules", sizing_mode="stretch_both")
        how = "The first rule that fits a row gives its kind. Click one to select its rows."
        self.layout = theme.card(
            widgets.column(
                widgets.Heading("Rules", how, self._class),
                widgets.row(self._generate, self._method, self._write, self._format, styles=WRAP),
                self._editor.layout,
                self._list,
            )
        )
        selection, choices = self.bench.selection, (self._class, self._format)
        link.on(self._paint_controls, self._rules, selection, self.param.learning)
        link.on(self._paint_export, self._rules, self._format.param.value)
        link.on(
            self._paint_list,
            self._rules,
            selection,
            attention.param.highlighted,
            *(menu.param.value for menu in choices),
        )

    def _learn(self) -> None:
        def learn() -> None:
            try:
                self._rules.learn(method)
            finally:
                self.learning = False

        if not self.learning:
            self.learning, method = True, self._method.value
            self.link.background(learn, lambda _: None)

    def _begin_rule(self) -> None:
        self._editor.write(self._class.value or next(iter(self._rules.colours), "anomaly"))

    def _act(
        self, action: Callable[..., object], rule_id: str, wording: str, *more: object
    ) -> None:
        """Call `action(rule, *more)`, if the rule is still the one that was clicked."""
        action(as_seen(self._rules, rule_id, wording), *more)

    def _delete(self, rule: Rule) -> None:
        self._rules.delete(rule)
        self.link.tab.say("Deleted the rule. Undo brings it back.")

    def _highlight(self, rule: Rule, lit: bool) -> None:
        self._attention.highlight(rule.id, lit)

    def _select(self, rule: Rule, selected: bool) -> None:
        self.bench.selection.put(RULE, self._rules.clause(rule) if selected else None)

    def _review(self, rule: Rule) -> None:
        self.bench.review.confine_to(self._rules.clause(rule))
        self.link.tab.page = "Explore"
        self.link.tab.say("The queue now holds this rule's rows. Clear the selection to free it.")

    def _label(self, rule: Rule, rows_seen: int) -> None:
        if (rows := self._rules.counts(rule)["rows"]) != rows_seen:
            raise WorkbenchError(
                f"The rule now has {counted(rows, 'row')}, not {rows_seen:,}, so none was labelled."
            )
        self.link.tab.say(f"Labelled {counted(self._rules.label(rule), 'row')}: {rule.kind}.")

    def _download(self, export: Export) -> None:
        self._list.download(export.filename, export.write(self._rules).encode())

    def _paint_controls(self) -> None:
        classes = {"all rules": "", **{name: name for name in (*self._rules.colours, NORMAL)}}
        self._class.show(self._class.value if self._class.value in classes else "", options=classes)
        label = "Working…" if self.learning else "Generate rules"
        self._generate.param.update(label=label, disabled=self.learning)
        write = "Save brush as rule" if self.bench.selection.conditions else "Write a rule"
        self._write.show(button(write, self._write.bind(self._begin_rule)))

    def _paint_export(self) -> None:
        if export := EXPORTS.get(self._format.value):
            try:
                code = tag("pre", export.write(self._rules))
            except WorkbenchError as error:
                code = tag("p", str(error), class_="error")
            bind = self._list.bind
            self._list.show(
                line(
                    button("‹ Rules", bind(self._format.show, ""), title="Back to the list"),
                    hint(export.remark),
                    button("Download", bind(self._download, export), class_="primary"),
                    class_="heading",
                ),
                tag("div", code, class_="scroll", data_subject=export.title),
            )

    def _paint_list(self) -> None:
        if not self._format.value:
            listed = [rule for rule in self._rules if self._class.value in ("", rule.kind)]
            entries = map(self._entry, listed, [None, *(rule.id for rule in listed)])
            self._list.show(
                tag("p", self._advice(), class_="hint"), tag("div", *entries, class_="scroll")
            )

    def _advice(self) -> str:
        kinds = self._rules.grouping().names
        if not kinds:
            return (
                "Rules describe the anomalies that you label. Label at least one to generate them."
            )
        if self._rules.stale:
            return "The labels or the table have changed. Generate again: your own rules stay."
        if not len(self._rules):
            return "Press Generate rules to describe each kind."
        lacking = [name for name in kinds if all(rule.kind != name for rule in self._rules)]
        if lacking:
            return f"No rule describes {', '.join(lacking)} yet."
        return "A rule always fits the labels that it was learnt from. Review its rows to test it."

    def _entry(self, rule: Rule, above: str | None) -> Markup:
        rules, lit = self._rules, rule.id in self._attention.highlighted
        counts, problem, taken = rules.counts(rule), rules.problem(rule), rules.taken(rule)
        clause = self.bench.selection.clauses.get(RULE)
        selected = clause is not None and list(clause.conditions) == rule.conditions
        on_rule = partial(self._list.bind, self._act)

        def act(text: str, title: str, action: Any, *more: Hashable, **look: object) -> Markup:
            return button(text, on_rule(action, rule.id, str(rule), *more), title=title, **look)

        def switch(text: str, title: str, action: Any, now: bool, pressed: bool) -> Markup:
            state = str(pressed).lower()
            return act(text, title, action, not now, aria_pressed=state, class_=text.lower())

        select = None if problem else on_rule(self._select, rule.id, str(rule), not selected)
        words = tag("b" if selected else "span", in_words(rule.conditions))
        done = {"disabled": not counts["unreviewed"]}
        evidence = line(
            hint("If it were on, " * (not rule.enabled) + _evidence(counts)),
            act("Review", "Send its unreviewed rows to the queue", self._review, **done),
            act("Label all", "Label its unreviewed rows", self._label, counts["rows"], **done),
        )
        others = "other" if rule.kind == NORMAL else "earlier"
        overlap = f"It also fits {counted(taken, 'row')} that {others} rules take."
        return tag(
            "div",
            line(
                tag("h3", rule.kind, class_="clip"),
                hint("only describes" if rule.kind == NORMAL else "yours" * rule.written),
                switch("Highlight", "Show its rows in the plots", self._highlight, lit, lit),
                act("Edit", "Change the conditions", self._editor.edit),
                switch("Pin", "Keep it when generating again", rules.pin, rule.pinned, rule.pinned),
                switch("Off", "Keep it, unapplied", rules.enable, rule.enabled, not rule.enabled),
                act(
                    "↑", "Try it before the one above", rules.move_before, above, disabled=not above
                ),
                act("✕", "Delete the rule", self._delete),
            ),
            tag("p", words, class_="wording", data_click=select, tabindex=select and 0),
            tag("p", f"Not applied. {problem}", class_="error") if problem else evidence,
            tag("p", overlap, class_="hint") if taken else "",
            class_="entry small" + " off" * (not rule.enabled),
            style=f"border-color:{rules.colours.get(rule.kind, theme.NORMAL)}",
        )


def _evidence(counts: dict[str, int]) -> str:
    parts = [counted(counts["hits"], "hit"), counted(counts["misses"], "miss", "misses")]
    if counts["bulk"]:
        parts = [
            *parts * (counts["hits"] + counts["misses"] > 0),
            f"{counts['bulk']:,} labelled in bulk",
        ]
    return (
        f"{counted(counts['rows'], 'row')}: {', '.join(parts)}, {counts['unreviewed']:,} unreviewed"
    )
