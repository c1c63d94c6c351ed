"""A redraw may arrive at any moment of a gesture, and must not undo it."""

import pytest

from workbench.views.html import Html, button, menu, tag
from workbench.views.tab import Tab


class Form:
    """Each drawing has one more line above its controls."""

    def __init__(self, browser):
        self.heard = []
        self.screen = browser.open(browser.serve(self._make))
        self.page = self.screen.page
        self.page.get_by_label("amount").wait_for()

    def _make(self):
        names = ("amount", "go", "pick")
        self.html = Html(dict.fromkeys(names, self.heard.append))
        self.tab, self.count = Tab(), 0
        return self._draw("7", "a")

    def _draw(self, amount, row):
        return self.html.show(
            tag("div", *(tag("p", at) for at in range(self.count)), style="height:99px;flex:none"),
            *(tag("span", style="position:absolute") for _ in range(self.count)),
            tag("input", type="text", value=amount, data_action="amount", aria_label="amount"),
            button("Go", "go", row),
            menu({"": "choose", "x": "x"}, "", "pick", aria_label="pick"),
            tag("input", type="text", name="note", data_form=row, aria_label="note"),
            tag("details", tag("summary", "more"), "folded"),
        )

    def redraw(self, amount="7", row="a"):
        self.count += 1
        self.tab.soon(lambda: self._draw(amount, row))
        self.screen.until(lambda: self.page.locator("p").count() == self.count)


@pytest.fixture
def form(browser):
    return Form(browser)


def test_typing_goes_on_where_it_was_and_is_sent(form):
    amount = form.page.get_by_label("amount")
    amount.fill("13")
    form.page.keyboard.press("ArrowLeft")
    form.redraw(amount="8")
    form.page.keyboard.type("2")
    form.redraw(amount="8")
    form.page.keyboard.press("Enter")
    form.screen.until(lambda: [each.input for each in form.heard] == ["123"], 10)

    form.page.get_by_label("pick").select_option("x")
    form.page.get_by_label("note").fill("seen")
    form.page.get_by_text("more").click()
    form.redraw(amount="120")
    assert amount.input_value() == "120"
    assert form.page.get_by_label("pick").input_value() == ""
    assert form.page.get_by_label("note").input_value() == "seen"
    assert form.page.locator("details").get_attribute("open") is not None
    form.redraw(row="b")
    assert form.page.get_by_label("note").input_value() == ""


def test_a_click_counts_unless_its_button_has_come_to_mean_something_else(form):
    for row in "bb":
        form.page.get_by_text("Go").hover()
        form.page.mouse.down()
        form.redraw(row=row)
        form.page.mouse.up()
    form.page.get_by_label("pick").select_option("x")
    form.screen.until(lambda: [each.value for each in form.heard] == ["b", ""], 10)
