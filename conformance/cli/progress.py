"""What a long run says while it works, on standard error. A short one says nothing."""

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator

from rich.console import Console

from qmlspec.conformance.words import duration, printable

LONG = 5
"""Seconds from which a run is worth a word."""
SILENCE = 15
"""The most seconds between lines."""


class Progress:
    """Holds its lines back until the run is known to be long."""

    def __init__(self) -> None:
        self.console, self.lock = Console(stderr=True), threading.Lock()
        self.began = self.spoke = time.monotonic()
        self.status = "calling each function once"
        self.long = False
        self.held: list[str] = []

    def say(self, line: str, *, at_once: bool = False) -> None:
        """Print a line, now or when the run proves long."""
        with self.lock:
            self.held.append(line)
            for each in self.held if self.long else self.held[-1:] * at_once:
                self.console.out(printable(each), highlight=False)
                self.spoke = time.monotonic()
            self.held = [] if self.long else self.held[: len(self.held) - at_once]

    def tick(self) -> None:
        """Break a long silence."""
        now = time.monotonic()
        self.long |= now - self.began > LONG
        if self.long and (self.held or now - self.spoke > SILENCE):
            self.say(f"{duration(now - self.began)} so far: {self.status}")


@contextlib.contextmanager
def watched(stop: Callable[[], None]) -> Iterator[Progress]:
    """Progress for a block. A first Ctrl-C calls `stop`, and a second one interrupts."""
    progress, over = Progress(), threading.Event()
    presses: list[bool] = []

    def pressed(*_: object) -> None:
        presses.append(True)
        if len(presses) > 1:
            raise KeyboardInterrupt
        stop()

    def tick() -> None:
        while not over.wait(0.5):
            progress.tick()
            if presses:
                stop()  # again, for a call that began just as the first came

    threading.Thread(target=tick, daemon=True).start()
    before = {each: signal.signal(each, pressed) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield progress
    finally:
        over.set()
        for each, handler in before.items():  # once pressed, nothing more may cost the report
            signal.signal(each, signal.SIG_IGN if presses else handler)
