"""Which frames in memory are alive.

An allocated frame is alive if its header says so, since the compiled code changes the header before it frees the
frame. On a stack, such a header may also be a spilled register. An embedded frame is alive if its creator says so.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from heapq import merge
from typing import Protocol

from .frames import Frame, Scan
from .kinds import Program
from .stacks import Stacks

# Larger regions are address space that is only reserved, such as a sanitizer's.
LARGEST_REGION_BYTES = 1 << 38
WINDOW_BYTES = 1 << 18
# How far before a pointer into a frame its header, and that of its outermost host, are looked for.
REACH_BYTES = 1 << 20


class Frames(Protocol):
    def around(self, address: int) -> Frame | None:
        """The innermost live frame that has this byte."""


def without(ranges: Iterable[range], holes: Iterable[range]) -> list[range]:
    ordered = sorted((hole for hole in holes if hole), key=lambda hole: hole.start)
    left = []
    for span in ranges:
        start = span.start
        for hole in ordered:
            if hole.start < span.stop and start < hole.stop:
                left.append(range(start, hole.start))
                start = hole.stop
        left.append(range(start, span.stop))
    return [span for span in left if span]


class Census:
    """The sleeping and running frames, in all memory or in those that start in `window`."""

    def __init__(self, program: Program, stacks: Stacks, window: range | None = None) -> None:
        self.skipped = [
            region for region in program.regions if region.stop - region.start > LARGEST_REGION_BYTES
        ]
        running = sorted(stacks.running.values(), key=lambda frame: frame.address)
        if window is None:
            regions = without(program.regions, self.skipped)
        else:
            regions = [range(max(r.start, window.start), min(r.stop, window.stop)) for r in program.regions]
            running = [frame for frame in running if frame.address in window]
        size = program.debugger.word_size
        ranges = without(regions, stacks.dead + program.symbols.constants)
        self.scan = Scan(program, [range(span.start + -span.start % size, span.stop) for span in ranges])

        found = [frame for frame in self.scan.headers() if frame.address not in stacks.running]
        copies = self._copies_among(found, stacks, is_whole=window is None)
        self.frames: list[Frame] = []
        self._addresses: list[int] = []
        embedded = set(stacks.embedded)
        # A host comes before the frames in it.
        for frame in merge(found, running, key=lambda frame: frame.address):
            if frame.suspend is not None:
                if frame.address not in embedded if frame.kind.is_embedded else frame in copies:
                    continue
                for offset in frame.suspend.embedded_offsets:
                    embedded.add(frame.address + offset)
            frame.host = _enclosing(self.frames[-1] if self.frames else None, frame.address)
            self.frames.append(frame)
            self._addresses.append(frame.address)

    def around(self, address: int) -> Frame | None:
        index = bisect_right(self._addresses, address)
        return _enclosing(self.frames[index - 1], address) if index else None

    def _copies_among(self, found: list[Frame], stacks: Stacks, is_whole: bool) -> set[Frame]:
        """The headers of allocated frames that are only spilled registers.

        An allocator may use a buffer on a stack. An unused buffer may have old spills, but nothing points to those.
        """
        addresses = [frame.address for frame in found]
        copies: set[Frame] = set()
        in_buffers: list[Frame] = []
        for index, span in enumerate(stacks.in_use):
            on_stack = found[bisect_left(addresses, span.start) : bisect_left(addresses, span.stop)]
            suspects = [frame for frame in on_stack if not frame.kind.is_embedded]
            variables = stacks.variables(index) if suspects else []
            for frame in suspects:
                if any(0 <= frame.address - own.start <= len(own) - frame.kind.size for own in variables):
                    in_buffers.append(frame)
                else:
                    copies.add(frame)
        if in_buffers and is_whole:
            stored = self.scan.stored_among({handle for frame in in_buffers for handle in frame.handles()})
            copies.update(frame for frame in in_buffers if stored.isdisjoint(frame.handles()))
        return copies


def _enclosing(frame: Frame | None, address: int) -> Frame | None:
    """`frame`, which starts at or before `address`, or else the first of its hosts that reaches that far."""
    while frame is not None and address >= frame.address + frame.kind.size:
        frame = frame.host
    return frame


class Neighbourhood:
    """Takes a census only near the addresses that are asked for, so that one chain costs little in a large process."""

    def __init__(self, program: Program, stacks: Stacks) -> None:
        self._program = program
        self._stacks = stacks
        self._windows: dict[int, Census] = {}
        self._frames: dict[int, Frame] = {}

    def around(self, address: int) -> Frame | None:
        start = address - address % WINDOW_BYTES
        if start not in self._windows:
            window = range(start - REACH_BYTES, start + WINDOW_BYTES + 2 * self._program.debugger.word_size)
            self._windows[start] = Census(self._program, self._stacks, window)
        return self._unique(self._windows[start].around(address))

    def _unique(self, frame: Frame | None) -> Frame | None:
        """Windows overlap, but each frame is one object."""
        if frame is None:
            return None
        frame.host = self._unique(frame.host)
        return self._frames.setdefault(frame.address, frame)
