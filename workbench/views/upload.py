"""A drop zone that streams a file of any size to a private folder.

Panel's FileInput drops the connection on a large file. Its FileDropper holds a file in memory
twice, and leaves the limit on size to the browser.
"""

import atexit
import hashlib
import os
import re
import shutil
import tempfile
from base64 import b64decode
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import param
from panel.custom import JSComponent

from workbench.errors import WorkbenchError
from workbench.views.link import Link
from workbench.views.markup import asset
from workbench.views.pane import Pane

MAX_UPLOAD = 2 * 10**9


class DropZone(JSComponent):
    label = param.String()

    _esm = asset(__file__, "upload.js")
    _stylesheets: ClassVar = [asset(__file__, "upload.css")]

    def __init__(self, receive: Callable[[dict[str, Any]], int], **params: Any) -> None:
        """`receive` takes a piece, and gives the offset of the next one, or 0 to stop."""
        super().__init__(**params)
        self._receive = receive

    def _handle_msg(self, data: Any) -> None:
        self._send_msg({"next": self._receive(data)})


class Upload(Pane):
    """Calls `then` with the file's path, which is the same whenever the name and content are."""

    def __init__(self, link: Link, label: str, then: Callable[[Path], None]) -> None:
        super().__init__(link)
        self._then = then
        self._partial: Path | None = None
        self._digest = hashlib.sha256()
        self.layout = DropZone(self.receive, label=label, margin=0, sizing_mode="stretch_width")

    def receive(self, message: dict[str, Any]) -> int:
        with self.link.reporting():
            size, offset = int(message["size"]), int(message["offset"])
            try:
                received = self._append(b64decode(message["piece"]), offset, size)
                if received < size:
                    return received
                path = self._keep(message["name"])
            except OSError as error:
                self._discard()
                raise WorkbenchError(f"The upload could not be stored: {error.strerror}.") from None
            self._then(path)
        return 0

    def _append(self, piece: bytes, offset: int, size: int) -> int:
        if max(size, offset + len(piece)) > MAX_UPLOAD:
            raise WorkbenchError(
                f"Uploads are limited to {MAX_UPLOAD / 1e9:g} GB. Open this file with"
                " `workbench serve FILE`."
            )
        if offset == 0:
            self._discard()
            handle, name = tempfile.mkstemp(dir=_folder())
            os.close(handle)
            self._partial, self._digest = Path(name), hashlib.sha256()
        if self._partial is None or self._partial.stat().st_size != offset:
            raise WorkbenchError("The upload was interrupted. Drop the file again.")
        with self._partial.open("ab") as file:
            file.write(piece)
        self._digest.update(piece)
        return offset + len(piece)

    def _keep(self, name: str) -> Path:
        assert self._partial is not None
        # The name comes from the browser. Its end is kept, since that tells the format.
        name = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name)[-60:].strip(". ") or "upload"
        path = _folder() / self._digest.hexdigest()[:32] / name
        path.parent.mkdir(exist_ok=True)
        self._partial.replace(path)
        self._partial = None
        return path

    def _discard(self) -> None:
        if self._partial is not None:
            self._partial.unlink(missing_ok=True)
        self._partial = None


@cache
def _folder() -> Path:
    folder = tempfile.mkdtemp(prefix="workbench-uploads-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
