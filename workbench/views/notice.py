"""The outcome of the last gesture, or the progress of a refit."""

from workbench.views.link import Link
from workbench.views.markup import button, tag
from workbench.views.pane import Pane
from workbench.views.wording import for_screen

_BRIEF = 100  # a message of fewer characters fades by itself


class Notice(Pane):
    """Floats over the page, so that its coming and going moves nothing."""

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.layout = self.html = self.markup("notices")
        self._refits = self.bench.ensemble.refits
        self._reported = self._refits.newest
        link.on(self._report_failure, self._refits)
        link.on(self._paint, self._refits, link.tab.param.message, link.tab.param.failed)

    def _report_failure(self) -> None:
        job = self._refits.newest
        if job is not None and job is not self._reported and job.done:
            self._reported = job
            if job.error is not None:
                self.link.tab.say(f"{job.title} failed: {job.error}", failed=True)

    def _paint(self) -> None:
        tab, job, bind = self.link.tab, self._refits.running, self.html.bind
        if job is not None and not tab.failed:
            cancel = button("Cancel", bind(self._refits.cancel))
            parts = [job.title, tag("progress", value=job.share), job.step, cancel]
        else:
            text = tag("span", for_screen(tab.message), class_="error" if tab.failed else None)
            parts = [text, button("×", bind(tab.say, ""), title="Dismiss")]
        fades = "fades" if job is None and not tab.failed and len(tab.message) < _BRIEF else ""
        box = tag("div", *parts, class_=f"line notice {fades}", role="status")
        self.html.show(box if job is not None or tab.message else "")
