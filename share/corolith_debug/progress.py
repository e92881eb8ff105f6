"""Signs of progress for work that takes long."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from .debugger import Debugger

Item = TypeVar("Item")

SECONDS_BETWEEN_SIGNS = 2
# The work is looked up from this many times.
STEPS = 256


def tracked(debugger: Debugger, title: str, items: Sequence[Item], is_long: bool) -> Iterator[Item]:
    """Yields `items`. Work that `is_long` is announced, and any that turns out so shows how far it is."""
    if is_long:
        debugger.tell_progress(f"coro: {title}")
    last_sign, step = time.monotonic(), len(items) // STEPS + 1
    for done in range(0, len(items), step):
        debugger.check_interrupt()
        if time.monotonic() - last_sign > SECONDS_BETWEEN_SIGNS:
            debugger.tell_progress(f"coro: {title}: {100 * done // len(items)}%")
            last_sign = time.monotonic()
        yield from items[done : done + step]
