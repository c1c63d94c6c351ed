"""One test for each private part of Panel or Bokeh that the views rely on."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import panel as pn
import pytest
from bokeh.document import Document
from bokeh.models import Div
from panel.io import document as queue
from panel.io.notebook import Comm
from panel.models.widgets import EnterEvent

from workbench.views import private_hooks
from workbench.views.markup import Html
from workbench.views.private_hooks import WatchedColumn, drain_to_the_end


class Recording(WatchedColumn):
    def __init__(self, refusal=None):
        super().__init__(pn.pane.Str("secret"))
        self.refusal, self.heard = refusal, []

    def before_drawing(self, document, in_notebook):
        return self.refusal

    def drawn_in_notebook(self, output):
        self.heard.append(output)

    def no_longer_drawn(self):
        self.heard.append("gone")


def run_alone(code):
    """For hooks that change Panel for the whole process."""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    return done.stdout.splitlines()[-1]


def test_a_column_inside_a_users_layout_is_asked_before_it_is_drawn():
    root = pn.Row(Recording("closed")).get_root(Document())
    texts = " ".join(getattr(model, "text", "") for model in root.references())
    assert "closed" in texts and "secret" not in texts


def test_a_column_hears_of_each_output_and_when_the_last_has_gone():
    column = Recording()
    outputs = [column.get_root(Document(), Comm()).ref["id"] for _ in range(2)]
    private_hooks.clean_up_output(outputs[0])
    assert column.heard == outputs
    private_hooks.clean_up_output(outputs[1])
    assert column.heard == [*outputs, "gone"]


def test_a_light_component_is_neither_transpiled_nor_sent_back():
    model = Html().get_root(Document())
    assert model.bundle and not model.data.syncable


def test_enter_is_heard_but_sets_no_value():
    field, heard = private_hooks.EnterOnceInput(value="kept"), []
    field.param.watch(heard.append, "enter_pressed")
    model = field.get_root(Document())
    for callback in model._event_callbacks["enter-pressed"]:
        callback(EnterEvent(model, value_input="refused"))
    assert field.value == "kept" and len(heard) == 1


def test_panel_is_not_loaded_outside_a_notebook():
    assert private_hooks.panel_is_loaded() is False


def test_a_served_app_learns_its_login_its_cookie_and_its_visitors_own_request():
    code = """
import time, urllib.request, panel as pn
from tornado.netutil import bind_sockets
from workbench.views import private_hooks as hooks
seen = {}
def app():
    context = pn.state.curdoc.session_context.server_context.application_context
    seen["users"] = hooks.serve_settings(context.application)["basic_auth"]
    seen["visitor"] = hooks.request_of(pn.state.curdoc).remote_ip
    return "hello"
hooks.after_login_cookie(lambda handler, name, value: seen.setdefault("cookies", []).append(name))
(probe,) = bind_sockets(0, "127.0.0.1"); port = probe.getsockname()[1]; probe.close()
server = pn.serve(app, port=port, address="127.0.0.1", threaded=True, show=False,
                  basic_auth={"ann": "password"}, cookie_secret="0123456789abcdef" * 2)
visitor = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
for _ in range(600):
    try:
        visitor.open(f"http://127.0.0.1:{port}/login", b"username=ann&password=password")
        break
    except OSError:
        time.sleep(0.1)
server.stop()
print(seen["users"], seen["visitor"], "user" in seen["cookies"])
"""
    assert run_alone(code) == "{'ann': 'password'} 127.0.0.1 True"


@pytest.mark.skipif(not hasattr(queue, "_WRITE_MSGS"), reason="this Panel has no such race")
def test_a_patch_that_is_queued_during_a_write_is_sent(monkeypatch):
    class Connection:
        _socket = object()
        protocol = SimpleNamespace(create=lambda _, events: events)

    document, connection, sent = Document(), Connection(), []

    async def write(message):
        sent.extend(message)
        if message == ["first"]:
            queue.schedule_write_events(document, [connection], ["last"])

    async def run():
        queue.schedule_write_events(document, [connection], ["first"])
        while others := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(others)

    monkeypatch.setitem(queue.extra_socket_handlers, object, lambda _, msg: [write(msg)])
    drain_to_the_end()
    with ThreadPoolExecutor(1) as thread:  # Playwright may have a loop running on this one
        thread.submit(asyncio.run, run()).result()
    assert sent == ["first", "last"]


def test_a_document_that_is_never_frozen_is_not_walked_but_takes_new_models(monkeypatch):
    document, walks = Document(), []
    document.add_root(root := pn.Column().get_root(document))
    walk = document.models.recompute
    monkeypatch.setattr(document.models, "recompute", lambda: (walks.append(1), walk()))
    with private_hooks.never_frozen(document):
        with document.models.freeze():
            pass
        assert not walks
        root.children = [added := Div()]
    assert added.document is document
    walks.clear()
    with document.models.freeze():
        pass
    assert walks
