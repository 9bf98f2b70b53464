"""Requests to the machine, and its answers."""

from __future__ import annotations

import threading
from typing import Any, Callable

import numpy as np

MOST_LISTED_SHOTS = 10**8


class Link:
    """Sends one request at a time, whichever thread a library calls from."""

    def __init__(self, ask: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        self._ask, self._lock = ask, threading.Lock()

    def __deepcopy__(self, memo: Any) -> Link:
        return self  # libraries copy their samplers and devices, and there is only one wire

    def counts(self, request: dict[str, Any], shots: Any) -> dict[str, int]:
        """How often each outcome came."""
        counts: dict[str, int] = self._send(request, shots)["counts"]
        return counts

    def shots(self, request: dict[str, Any], shots: Any) -> tuple[list[str], Any]:
        """The distinct outcomes without their spaces, and for each shot the index of its own."""
        if shots > MOST_LISTED_SHOTS:
            raise ValueError(
                f"{shots:,} shots are too many to list one by one (at most "
                f"{MOST_LISTED_SHOTS:,}): ask for counts, as machine.run(circuit, shots) does"
            )
        answer = self._send({**request, "shuffle": True}, shots)
        counts = answer["counts"]
        indices = np.arange(len(counts), dtype=np.min_scalar_type(len(counts)))
        order = np.repeat(indices, list(counts.values()))
        if len(counts) > 1:
            np.random.default_rng(answer["seed"]).shuffle(order)
        return [key.replace(" ", "") for key in counts], order

    def _send(self, request: dict[str, Any], shots: Any) -> dict[str, Any]:
        shots = shots.item() if isinstance(shots, np.generic) else shots
        with self._lock:
            return self._ask({**request, "shots": shots})


def bit_table(outcomes: list[str]) -> Any:
    """A row for each outcome, in which column i is classical bit i."""
    digits = np.frombuffer("".join(outcomes).encode(), np.uint8)
    return digits.reshape(len(outcomes), -1)[:, ::-1] - ord("0")
