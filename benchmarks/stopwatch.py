"""Times gestures in a real browser, from the mouse's release to the last repaint."""

import shutil
import socket
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

from playwright.sync_api import sync_playwright

from tests.browser import FLAGS, Browser, until

# The page counts as busy while it draws on a canvas, runs a long task or receives a patch.
PROBE = """
window.probe = {start: 0, busy: 0, patches: 0};
const touch = (time = performance.now()) => { probe.busy = Math.max(probe.busy, time) };
for (const name of ['pointerup', 'pointermove', 'keydown', 'wheel', 'change'])
  addEventListener(name, () => { probe.start = performance.now(); probe.patches = 0 }, true);
for (const name of ['drawImage', 'stroke', 'fill', 'fillText']) {
  const draw = CanvasRenderingContext2D.prototype[name];
  let queued = false;
  CanvasRenderingContext2D.prototype[name] = function (...args) {
    if (!queued) { queued = true; queueMicrotask(() => { queued = false; touch() }) }
    return draw.apply(this, args);
  };
}
new PerformanceObserver(list => list.getEntries()
  .forEach(task => touch(task.startTime + task.duration))).observe({entryTypes: ['longtask']});
window.WebSocket = class extends WebSocket {
  constructor(...args) {
    super(...args);
    this.addEventListener('message', ({data}) => {
      const text = data instanceof ArrayBuffer ? new TextDecoder().decode(data) : String(data);
      if (!text.includes('PATCH-DOC')) return;
      probe.patches++;
      touch();
      requestAnimationFrame(() => touch());
    });
  }
};
window.frameOf = name => {
  const view = [...(window.Bokeh?.index?.all_views?.() ?? [])]
    .find(each => each.frame && each.canvas_view && (!name || each.model.name === name));
  if (!view?.frame.bbox.width) return null;
  const canvas = view.canvas_view.el.getBoundingClientRect(), box = view.frame.bbox;
  return [canvas.left + box.left, canvas.top + box.top, box.width, box.height];
};
window.hasPicture = () => [...(window.Bokeh?.index?.all_views?.() ?? [])].some(
  view => view.model.data_source?.get_column('image')?.[0]?.length > 4  // an empty layer is 2 by 2
    && view.parent.has_finished()
    && view.parent.model.name !== 'parallel-coordinates');  // ours shows before the map does
"""
WORKING = (
    'progress, .node.waiting, :text-matches("^(Working|Placing|Ranking|Scoring|Preparing).*…$")'
)


@contextmanager
def browser():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        with Browser(chromium, init_script=PROBE) as opened:
            yield opened


@contextmanager
def server(module, *arguments, last=(), env=None):
    """Run `python -m module ... --port N *last` and give its address once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]

    def listening():
        if process.poll() is not None:
            sys.exit(f"{module} ended with status {process.returncode}")
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True
        return False

    command = [sys.executable, "-m", module, *map(str, (*arguments, "--port", port, *last))]
    process = subprocess.Popen(
        command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        until(listening, 300, lambda _: time.sleep(0.02))
        yield f"http://localhost:{port}/"
    finally:
        process.terminate()
        process.wait()


def wait_for_picture(screen):
    screen.page.wait_for_function("hasPicture()", polling=25, timeout=600_000)


def settle(screen, quiet=0.7):
    """Wait until the page has been idle for `quiet` seconds."""
    idle = "quiet => performance.now() - Math.max(probe.busy, probe.start) > quiet"
    screen.page.wait_for_function(idle, arg=1000 * quiet, polling=100)


def timed(screen, gesture, quiet=0.7, served=True):
    """Seconds from the gesture's last input to the last repaint."""
    gesture()
    if served:
        screen.page.wait_for_function("probe.patches > 0", polling=100)
    settle(screen, quiet)
    while screen.page.locator(WORKING).locator("visible=true").count():
        time.sleep(quiet)
    settle(screen, quiet)
    return screen.page.evaluate("probe.busy - probe.start") / 1000


def drag(screen, figure, start, end):
    """Drag between two points, given as shares of the figure's frame from its top left."""
    left, top, width, height = screen.page.evaluate("frameOf", figure)
    screen.page.mouse.move(left + width * start[0], top + height * start[1])
    screen.page.mouse.down()
    screen.page.mouse.move(left + width * end[0], top + height * end[1], steps=4)
    screen.page.wait_for_timeout(80)
    screen.page.mouse.up()


def brush_seconds(screen, figure, start=(0.30, 0.30), end=(0.52, 0.55), drags=5, **options):
    """The median over `drags` brushes, each a little further along, after one to warm up."""

    def brush(turn):
        moved = [(x + 0.02 * turn, y + 0.01 * turn) for x, y in (start, end)]
        return timed(screen, lambda: drag(screen, figure, *moved), **options)

    return statistics.median([brush(turn) for turn in range(drags + 1)][1:])
