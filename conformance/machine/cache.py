"""A cache that is bounded by the size of what it holds."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")

_OVERHEAD = 1000  # bytes for a key and the objects round a value
_ALL: list[Callable[[], None]] = []


class Cache(Generic[T]):
    """Forgets the least recently used values when their bytes exceed the budget."""

    def __init__(self, megabytes: int, weigh: Callable[[T], int]) -> None:
        self._budget, self._weigh, self._held = megabytes * 10**6, weigh, 0
        self._values: OrderedDict[Hashable, T] = OrderedDict()
        self._lock = threading.Lock()
        _ALL.append(self._clear)

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The value under this key, computed if it is not there."""
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
                return self._values[key]
        value = compute()
        with self._lock:
            if key not in self._values:
                self._values[key] = value
                self._held += self._weigh(value) + _OVERHEAD
            while self._held > self._budget:
                self._held -= self._weigh(self._values.popitem(last=False)[1]) + _OVERHEAD
        return value

    def _clear(self) -> None:
        with self._lock:
            self._values.clear()
            self._held = 0


def forget() -> None:
    """Empty these caches, to measure the machine on circuits and inputs that it has not seen."""
    for clear in _ALL:
        clear()
