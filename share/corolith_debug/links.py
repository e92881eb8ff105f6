"""Who awaits whom. It knows no library, only the pointers between frames.

The first of these that holds makes a frame P the awaiter of a frame C:

1. C's promise points into P, and P holds C's handle or the address of its promise, or embeds C.
2. C's promise has P's handle, or points at a place in P beside which P has left its handle, as in a latch.
3. A temporary of P holds C, and C has started.

The second and the third never turn a link of the first kind round: the promise of a root often points to its leaf.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from struct import Struct

from .census import Frames
from .frames import PAGE_BYTES, Frame
from .kinds import Program

LATCH_WORDS = 8
# How many awaiters are followed to see whether a link would close a circle.
SEARCHED_DEPTH = 256


class Links:
    def __init__(self, program: Program, frames: Frames) -> None:
        self._program = program
        self._frames = frames
        self._mutual: dict[Frame, Frame | None] = {}

    def awaiter(self, frame: Frame) -> Frame | None:
        """By the first two rules, which need no look at all frames."""
        return self._mutual_awaiter(frame) or self._likely_awaiter(frame)

    def held_by(self, holder: Frame) -> Iterator[tuple[Frame, bool]]:
        """The frames whose handles a sleeper has, and whether each is in a temporary."""
        if holder.suspend is not None:
            for reader in (holder.suspend.variable_words, holder.suspend.temporary_words):
                for pointer, frame in self._targets(holder, reader):
                    if pointer in frame.handles():
                        yield frame, reader is holder.suspend.temporary_words

    def _words(self, frame: Frame, reader: Struct) -> tuple[int, ...]:
        return reader.unpack_from(frame.contents(self._program, reader.size))

    def _targets(self, frame: Frame, reader: Struct) -> list[tuple[int, Frame]]:
        """The words of `frame` that point into another."""
        targets = []
        own = range(frame.address, frame.address + frame.kind.size)
        for pointer in self._words(frame, reader):
            if pointer >= PAGE_BYTES and pointer not in own:
                target = self._frames.around(pointer)
                if target is not None:
                    targets.append((pointer, target))
        return targets

    def _mutual_awaiter(self, frame: Frame) -> Frame | None:
        if frame not in self._mutual:
            self._mutual[frame] = self._find_mutual_awaiter(frame)
        return self._mutual[frame]

    def _find_mutual_awaiter(self, frame: Frame) -> Frame | None:
        handles = set(frame.handles())
        for pointer, other in self._targets(frame, frame.kind.promise_words):
            if other is frame.host and pointer == other.address:
                return other
            if other.suspend is not None:
                for reader in (other.suspend.temporary_words, other.suspend.variable_words):
                    if not handles.isdisjoint(self._words(other, reader)):
                        return other
        return None

    def _likely_awaiter(self, frame: Frame) -> Frame | None:
        targets = self._targets(frame, frame.kind.promise_pointers)
        # Handles come first.
        for pointer, other in sorted(targets, key=lambda target: target[0] != target[1].address):
            if self._is_likely(frame, pointer - other.address, other) and not self._leads_to(other, frame):
                return other
        return None

    def _is_likely(self, frame: Frame, offset: int, other: Frame) -> bool:
        """The promise of `frame` points to this `offset` in `other`."""
        # Two that wait at one place are rather neighbours in a queue.
        if other is frame.host or (offset == 0 and other.suspend is not frame.suspend):
            return True
        body = range(other.kind.promise_bytes.stop, other.kind.size)
        reach = LATCH_WORDS * self._program.debugger.word_size
        latch = range(max(offset - reach, body.start), offset + reach)
        if offset in body and self._holds(other, latch, [other.address]):
            return True
        # The handle may be in a large temporary, or its holder may be running.
        return self._holds(other, body, frame.handles())

    def _holds(self, frame: Frame, offsets: range, values: Iterable[int]) -> bool:
        data, size = frame.contents(self._program, frame.kind.size), self._program.debugger.word_size
        return any(
            data.find(value.to_bytes(size, "little"), offsets.start, offsets.stop) >= 0 for value in values
        )

    def _leads_to(self, start: Frame, goal: Frame) -> bool:
        frame: Frame | None = start
        for _ in range(SEARCHED_DEPTH):
            if frame is None or frame is goal:
                break
            frame = self._mutual_awaiter(frame)
        return frame is goal

    def chain(self, first: Frame) -> list[Frame]:
        """It and its awaiters."""
        chain: dict[Frame, None] = {}
        frame: Frame | None = first
        while frame is not None and frame not in chain:
            chain[frame] = None
            frame = self.awaiter(frame)
        return list(chain)
