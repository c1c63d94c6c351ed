import asyncio
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from bokeh.document import Document
from panel.io import document as queue

from workbench.views.write_queue import drain_to_the_end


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
