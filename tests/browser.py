"""Drives the app in a real browser, with a real mouse."""

import asyncio
import logging
import threading
import time
from urllib.parse import urlparse

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]

HELPERS = """
window.modelOf = name => window.Bokeh?.documents.flatMap(
  document => [...document.all_models]).findLast(model => model.name === name);
window.viewOf = name => [...(window.Bokeh?.index?.all_views?.() ?? [])].findLast(
  view => view.frame && view.model.name === name && view.el.checkVisibility());
window.isStill = name => {
  const view = viewOf(name), before = window.lastPlace;
  if (!view?.frame.bbox.width || !view.has_finished()) return false;
  const texts = [...Bokeh.index.all_views()].filter(each => each.model.data?.content);
  const empty = each => each.el.checkVisibility() && !each.shadow_el.querySelector('.content > *');
  if (texts.some(empty)) return false;
  const {x_range: x, y_range: y, bbox} = view.frame, ends = [x.start, x.end, y.start, y.end];
  if (!ends.every(Number.isFinite)) return false;
  window.lastPlace = JSON.stringify([name, view.el.getBoundingClientRect(), bbox, ends]);
  return window.lastPlace === before;
};
"""


def until(check, seconds=60, pause=time.sleep):
    """Poll until `check()` is truthy and raises no AssertionError, and return its value."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if result := check():
                return result
            raise AssertionError(f"still {result!r} after {seconds} s")
        except AssertionError:
            if time.monotonic() > deadline:
                raise
        pause(0.05)


class Screen:
    """One browser tab. `page` is Playwright's; its locators see through shadow roots."""

    def __init__(self, page):
        self.page = page

    def until(self, check, seconds=60):
        """Wait until `check()` returns something true."""
        return until(check, seconds, lambda pause: self.page.wait_for_timeout(1000 * pause))

    def eventually(self, assertions, seconds=60):
        """Wait until a function of assertions, which returns nothing, passes."""
        self.until(lambda: assertions() is None, seconds)

    def wait_for(self, figure):
        """Wait until a figure is drawn and has stopped moving as the text around it arrives."""
        self.page.wait_for_function("name => isStill(name)", arg=figure, polling=150)

    def source(self, name):
        """The columns of a named Bokeh source as the browser has them; images are flattened."""
        return self.page.evaluate(
            """name => Object.fromEntries([...modelOf(name).columns()].map(column => [column,
                Array.from(modelOf(name).get_column(column),
                    cell => cell instanceof Object ? Array.from(cell) : cell)]))""",
            name,
        )

    def pixel(self, figure, x, y):
        """Where a point in a figure's data space is on the page."""
        return self.page.evaluate(
            """([name, x, y]) => {
                const view = viewOf(name), canvas = view.canvas_view.el.getBoundingClientRect();
                const {x_scale, y_scale} = view.frame;
                return [canvas.left + x_scale.compute(x), canvas.top + y_scale.compute(y)];
            }""",
            [figure, float(x), float(y)],
        )

    def drag(self, figure, *points):
        """Press at the first point in data space, move through the rest, and let go."""
        first, *rest = (self.pixel(figure, *point) for point in points)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for pixel in rest:
            self.page.mouse.move(*pixel, steps=3)
        self.page.mouse.up()

    def tap(self, figure, x, y):
        self.page.mouse.click(*self.pixel(figure, x, y))

    def hover(self, figure, x, y):
        self.page.mouse.move(*self.pixel(figure, x, y), steps=2)

    def click(self, text):
        self.page.get_by_role("button", name=text, exact=True).locator("visible=true").first.click()

    def click_again(self):
        """Make the second click of a double click, wherever the mouse is."""
        self.page.mouse.down(click_count=2)
        self.page.mouse.up(click_count=2)

    def field(self, label):
        return self.page.get_by_label(label, exact=True).locator("visible=true").first

    def enter(self, label, text):
        """Type over a field's text and press Enter."""
        self.field(label).fill(str(text))
        self.field(label).press("Enter")

    def choose(self, label, option):
        self.field(label).select_option(label=option)

    def choose_command(self, menu, command):
        self.click(menu)
        self.page.locator(".bk-Menu").get_by_text(command).locator("visible=true").click()

    def text(self, selector):
        return self.page.locator(selector).locator("visible=true").first.inner_text()

    def screenshot(self, path):
        self.page.screenshot(path=path)


class Browser(logging.Handler):
    """Serves apps on loopback from this process, so a test can look at both ends."""

    def __init__(self, chromium, init_script=""):
        super().__init__(logging.ERROR)
        self.chromium = chromium
        self._init_script = HELPERS + init_script
        self.faults = []
        self._closers, self._tabs = [], []

    def __enter__(self):
        for name in ("bokeh", "panel", "tornado", "workbench"):
            logging.getLogger(name).addHandler(self)
        return self

    def __exit__(self, failure, *_):
        for name in ("bokeh", "panel", "tornado", "workbench"):
            logging.getLogger(name).removeHandler(self)
        self.close_tabs()
        while self._closers:
            self._closers.pop()()
        assert not self.faults, self.faults

    def close_tabs(self):
        while self._tabs:
            self._tabs.pop().context.close()

    def emit(self, record):
        self.faults.append(self.format(record))

    def show(self, bench, page="Explore", wait_for=None, **options):
        """Open a page of the app on `bench` itself, so that its selection is the tab's."""
        return self.open(self.serve(lambda: bench.view(page)), wait_for, **options)

    def serve(self, factory):
        """The address of a server that calls `factory` for each tab."""
        from panel.io.server import get_server
        from tornado.ioloop import IOLoop

        started, ready = [], threading.Event()

        def run():
            asyncio.set_event_loop(asyncio.new_event_loop())
            server = get_server(
                lambda: factory(),
                port=0,
                address="127.0.0.1",
                loop=IOLoop.current(),
                websocket_origin="*",
            )
            server.start()
            started.append(server)
            ready.set()
            server.io_loop.start()

        threading.Thread(target=run, daemon=True).start()
        assert ready.wait(60), "the server did not start"
        server = started[0]
        self._closers.append(
            lambda: server.io_loop.add_callback(lambda: (server.stop(), server.io_loop.stop()))
        )
        return f"http://127.0.0.1:{server.port}/"

    def open(self, url, wait_for=None, size=(1600, 1000)):
        page = self.chromium.new_page(viewport={"width": size[0], "height": size[1]})
        self._tabs.append(page)
        page.set_default_timeout(60_000)
        page.route(
            lambda url: urlparse(url).hostname not in ("127.0.0.1", "localhost", None), self._refuse
        )
        page.on("pageerror", lambda error: self.faults.append(f"in the page: {error.stack}"))
        page.add_init_script(self._init_script)
        page.goto(url)
        screen = Screen(page)
        if wait_for is not None:
            screen.wait_for(wait_for)
        return screen

    def _refuse(self, route):
        self.faults.append(f"outside request: {route.request.url}")
        route.abort()
