"""Mends a race in Panel 1.9, the last for Python 3.11, that can leave a page standing still.

A patch that is queued while Panel writes earlier ones stays queued until the next patch comes. If
it was the last of a refit, the page shows "Refitting" for good. Later releases have another queue.
"""

from functools import cache

from bokeh.document import Document
from panel.io import document as queue


@cache
def drain_to_the_end() -> None:
    """Have Panel's writer look at its queue again before it stops."""
    if not all(hasattr(queue, name) for name in ("_WRITE_MSGS", "_WRITE_BLOCK", "_dispatch_msgs")):
        return
    write_queued = queue._dispatch_msgs

    async def write_all(document: Document) -> None:
        await write_queued(document)
        while queue._WRITE_MSGS.get(document) and document not in queue._WRITE_BLOCK:
            queue._WRITE_BLOCK[document] = True
            await write_queued(document)

    queue._dispatch_msgs = write_all
