"""The rules by class, with what each covers and all that can be done to it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from markupsafe import Markup

from workbench.errors import WorkbenchError
from workbench.rules import NORMAL, Rule, in_words
from workbench.state.rules import Rules
from workbench.state.selection import RULE
from workbench.tables.notes import counted
from workbench.views import theme
from workbench.views.describe.attention import Attention
from workbench.views.describe.editor import RuleEditor
from workbench.views.formats import shorten
from workbench.views.html import Action, asset, button, hint, line, menu, tag
from workbench.views.link import Link
from workbench.views.pane import Pane

METHODS = {"default": "usual method", "narrow": "narrow rules", "adoa": "ADOA tree"}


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

    def __init__(self, link: Link, attention: Attention) -> None:
        super().__init__(link)
        self._attention, self._rules = attention, link.bench.rules
        self._choices = {"method": "default", "class": "", "format": ""}
        self._learning = False
        rules = self._rules
        actions = {
            "choose": lambda action: self._choose(action.value, action.input),
            "list": lambda _: self._choose("format", ""),
            "learn": self._learn,
            "write": self._write,
            "download": self._download,
            "highlight": lambda action: attention.toggle(action.value),
            "select": self._select,
            "review": self._review,
            "label": self._label,
            "edit": self._edit,
            "pin": lambda action: rules.pin(action.value, not rules[action.value].pinned),
            "enable": lambda action: rules.enable(action.value, not rules[action.value].enabled),
            "earlier": self._move_up,
            "delete": self._delete,
        }
        self._top = self.form("rule-controls", actions)
        self._list = self.form("rules", actions, sizing_mode="stretch_both")
        self._editor = RuleEditor(link)
        self.layout = theme.card(self._top, self._editor.layout, self._list)
        link.on(self._paint_controls, "rules", "labels", "selection", "rule-choices")
        link.on(self._paint_export, "rules", "rule-choices")
        link.on(self._paint_list, "rules", "labels", "selection", "highlight", "rule-choices")

    def _choose(self, choice: str, option: str) -> None:
        self._choices[choice] = option
        self.link.touch("rule-choices")

    def _learn(self, _: Action) -> None:
        def learn() -> None:
            try:
                self._rules.learn(self._choices["method"])
            finally:
                self._learning = False
                self.link.touch("rule-choices")

        if not self._learning:
            self._learning = True
            self.link.touch("rule-choices")
            self.link.background(learn, lambda _: None)

    def _write(self, _: Action) -> None:
        kind = self._choices["class"] or next(iter(self._rules.colours), "anomaly")
        self._editor.open(self.bench.selection.conditions, kind)

    def _edit(self, action: Action) -> None:
        rule = self._rules[action.value]
        self._editor.open(rule.conditions, rule.kind, rule.id)

    def _place(self, rule_id: str) -> int:
        return list(self._rules).index(self._rules[rule_id])

    def _move_up(self, action: Action) -> None:
        self._rules.move(action.value, max(0, self._place(action.value) - 1))

    def _delete(self, action: Action) -> None:
        self._rules.delete(action.value)
        self.link.tab.say("Deleted the rule. Undo brings it back.")

    def _is_selected(self, rule: Rule) -> bool:
        clause = self.bench.selection.clauses.get(RULE)
        return clause is not None and list(clause.conditions) == rule.conditions

    def _select(self, action: Action) -> None:
        rule = self._rules[action.value]
        self.bench.selection.put(
            RULE, None if self._is_selected(rule) else self._rules.clause(rule)
        )

    def _review(self, action: Action) -> None:
        self.bench.review.confine_to(self._rules.clause(action.value))
        self.link.tab.page = "Explore"
        self.link.tab.say("The queue now holds this rule's rows. Clear the selection to free it.")

    def _label(self, action: Action) -> None:
        rule = self._rules[action.value]
        self.link.tab.say(f"Labelled {counted(self._rules.label(rule), 'row')}: {rule.kind}.")

    def _download(self, _: Action) -> None:
        if export := EXPORTS.get(self._choices["format"]):
            self._top.download(export.filename, export.write(self._rules).encode())

    def _menu(self, choice: str, options: dict[str, str], title: str) -> Markup:
        if self._choices[choice] not in options:
            self._choices[choice] = ""
        return menu(options, self._choices[choice], "choose", data_value=choice, aria_label=title)

    def _paint_controls(self) -> None:
        classes = {name: shorten(name, 24) for name in (*self._rules.colours, NORMAL)}
        formats = {name: f"export: {each.title}" for name, each in EXPORTS.items()}
        learn = "Working…" if self._learning else "Generate rules"
        write = "Save brush as rule" if self.bench.selection.conditions else "Write a rule"
        self._top.show(
            theme.heading(
                "Rules",
                "The first rule that fits a row gives its kind. Click one to select its rows.",
                self._menu("class", {"": "all rules", **classes}, "Class"),
            ),
            line(
                button(learn, "learn", class_="primary", disabled=self._learning),
                self._menu("method", METHODS, "Method"),
                button(write, "write"),
                self._menu("format", {"": "export…", **formats}, "Export"),
                class_="wrap",
            ),
        )

    def _paint_export(self) -> None:
        if export := EXPORTS.get(self._choices["format"]):
            try:
                code = tag("pre", export.write(self._rules))
            except WorkbenchError as error:
                code = tag("p", str(error), class_="error")
            self._list.show(
                line(
                    button("‹ Rules", "list", title="Back to the list of rules"),
                    hint(export.remark),
                    button("Download", "download", class_="primary"),
                    class_="heading",
                ),
                tag("div", code, class_="scroll"),
            )

    def _paint_list(self) -> None:
        rules, colours = self._rules, {**self._rules.colours, NORMAL: theme.NORMAL}
        if self._choices["format"]:
            return
        listed = [rule for rule in rules if self._choices["class"] in ("", rule.kind)]
        entries = (self._entry(rule, colours[rule.kind]) for rule in listed)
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

    def _entry(self, rule: Rule, colour: str) -> Markup:
        counts, problem = self._rules.counts(rule), self._rules.problem(rule)
        unreviewed = counts["unreviewed"]

        def act(
            text: str, action: str, title: str, pressed: bool | None = None, **more: object
        ) -> Markup:
            state = None if pressed is None else str(pressed).lower()
            return button(text, action, rule.id, title=title, aria_pressed=state, **more)

        lit = rule.id in self._attention.highlighted
        note = "only describes" if rule.kind == NORMAL else "yours" if rule.written else ""
        wording = tag(
            "p",
            tag("b" if self._is_selected(rule) else "span", in_words(rule.conditions)),
            class_="wording",
            **({} if problem else {"data_action": "select", "data_value": rule.id, "tabindex": 0}),
        )
        return tag(
            "div",
            line(
                tag("h3", rule.kind, class_="clip"),
                hint(note),
                act(
                    "Highlight", "highlight", "Show its rows in the plots", lit, class_="highlight"
                ),
                act("Edit", "edit", "Change the conditions"),
                act("Pin", "pin", "Keep it when rules are generated again", rule.pinned),
                act("Off", "enable", "Keep it, but do not apply it", not rule.enabled),
                act("↑", "earlier", "Try it before the rule above"),
                act("✕", "delete", "Delete the rule"),
            ),
            wording,
            tag("p", f"Not applied. {problem}", class_="error")
            if problem
            else line(
                hint(_evidence(counts)),
                act(
                    "Review",
                    "review",
                    "Send its unreviewed rows to the queue",
                    disabled=not unreviewed,
                ),
                act(
                    "Label all",
                    "label",
                    f"Label its unreviewed rows {rule.kind}",
                    disabled=not unreviewed,
                ),
            ),
            class_="entry" if rule.enabled else "entry off",
            style=f"border-color:{colour}",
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
