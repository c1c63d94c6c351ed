"""A redraw may arrive at any moment of a gesture, and must neither undo nor redirect it."""

import panel as pn
import pytest

from workbench.views import widgets
from workbench.views.markup import Html, button, tag
from workbench.views.tab import Tab

HOSTILE = "<img src=x onerror=alert(1)>$$x$$"


class Form:
    def __init__(self, browser):
        self.heard = []
        self.screen = browser.open(browser.serve(self._make))
        self.page = self.screen.page
        self.page.get_by_text("Go a").wait_for()

    def _make(self):
        self.tab, self.html = Tab(), Html(height=150)
        self.amount = widgets.NumberInput(label="amount", value=7)
        self.text = widgets.TextInput(label="text")
        self.choice = widgets.Select(label="choice", options=["x", "refused", HOSTILE])
        self.tabs = widgets.Tabs(options=["one", HOSTILE])
        for field in (self.amount, self.text, self.choice, self.tabs):
            field.on_change(self._accept)
        add = widgets.Button(label="Add", tip=HOSTILE, on_click=lambda _: self.heard.append("add"))
        others = widgets.Toggle(label=HOSTILE), widgets.TextInput(label=HOSTILE)
        fields = widgets.row(self.amount, self.text, self.choice, self.tabs, add, *others)
        return pn.Column(fields, self._draw("a"), sizing_mode="stretch_width")

    def _accept(self, value):
        self.heard.append(value)
        return value not in (-1, "refused")

    def _draw(self, row):
        return self.html.show(
            button(f"Go {row}", self.html.bind(self.heard.append, row), data_key="g"),
            tag("div", tag("p", style="height:900px"), class_="scroll"),
        )

    def redraw(self, row):
        self.tab.soon(lambda: self._draw(row))

    def hears(self, *expected):
        """A last gesture shows that all before it have arrived."""
        self.page.get_by_label("text", exact=True).fill("end")
        self.page.keyboard.press("Enter")
        self.screen.until(lambda: "end" in self.heard)
        assert self.heard == [*expected, "end"]


@pytest.fixture
def form(browser):
    return Form(browser)


def test_a_half_done_click_acts_on_what_was_pressed_and_the_scroll_stays(form):
    form.page.locator(".scroll").evaluate("box => box.scrollTop = 200")
    form.page.get_by_text("Go a").hover()
    form.page.mouse.down()
    form.redraw("b")
    form.page.wait_for_function(
        "[...Bokeh.documents[0].all_models].some(model => model.content?.includes?.('Go b'))"
    )
    form.page.mouse.up()
    form.page.get_by_text("Go b").wait_for()
    assert form.page.locator(".scroll").evaluate("box => box.scrollTop") == 200
    form.hears("a")


def test_a_double_click_counts_once_even_with_a_redraw_between_its_halves(form):
    form.page.get_by_text("Go a").click()
    form.redraw("b")
    form.page.get_by_text("Go b").wait_for()
    form.screen.click_again()
    form.page.get_by_role("button", name="Add").dblclick()
    form.hears("a", "add")


def test_two_clicks_before_any_answer_count_once_and_a_later_one_counts(form):
    form.page.get_by_text("Go a").evaluate("button => { button.click(); button.click() }")
    form.screen.until(lambda: form.heard)
    form.redraw("b")
    form.page.get_by_text("Go b").wait_for()
    form.page.keyboard.press("g")
    form.hears("a", "b")


def test_a_refused_value_is_put_back_and_a_shown_one_is_no_gesture(form):
    amount, choice = form.page.get_by_label("amount"), form.page.get_by_label("choice")
    for _ in range(2):
        amount.fill("-1")
        amount.press("Enter")
        form.screen.until(lambda: amount.input_value() == "7", 10)
    choice.select_option("refused")
    form.screen.until(lambda: choice.input_value() == "x", 10)
    form.tab.soon(lambda: form.amount.show(0.125))
    form.screen.until(lambda: amount.input_value() == "0.125", 10)
    form.screen.enter("amount", "")
    form.screen.until(lambda: None in form.heard)
    form.screen.enter("amount", -1)
    form.screen.until(lambda: amount.input_value() == "", 10)
    form.screen.enter("amount", 2.5)
    form.hears(-1, -1, "refused", None, -1, 2.5)


def test_typing_is_no_key_and_labels_stay_text(form):
    form.page.get_by_label("text", exact=True).press_sequentially("gg")
    form.page.keyboard.press("Enter")
    form.screen.until(lambda: form.heard)
    form.page.get_by_role("button", name="Add").hover()
    assert form.page.get_by_role("button", name="Add").get_attribute("title") == HOSTILE
    assert form.page.get_by_text(HOSTILE).count() == 4
    assert form.page.locator("img, mjx-container").count() == 0
    form.hears("gg")
