"""The size of a figure's frame in the browser, for images that are drawn pixel for pixel."""

from typing import Any

from workbench.views.link import Link


class FrameSize:
    """Starts from a guess, and fires `topic` when the browser reports the real size."""

    def __init__(self, figure: Any, guess: tuple[int, int], link: Link, topic: str) -> None:
        self.pixels = guess

        def resized(attr: str, old: int, new: int) -> None:
            if new <= 0:  # its page has been hidden, and will come back at the same size
                return
            width, height = self.pixels
            side = min(max(new, 50), 2_000)
            self.pixels = (side, height) if attr == "inner_width" else (width, side)
            link.touch(topic)

        figure.on_change("inner_width", resized)
        figure.on_change("inner_height", resized)
