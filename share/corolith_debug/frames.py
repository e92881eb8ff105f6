"""One frame, and the search of memory for the headers of sleepers."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import compress, count

from .kinds import Kind, Program, Suspend
from .progress import tracked

CHUNK_BYTES = 1 << 20
PAGE_BYTES = 4096
LONG_SCAN_BYTES = 64 << 20
# The bytes of a larger frame are read again when they are needed.
KEPT_BYTES = 1024


class Frame:
    __slots__ = ("address", "data", "host", "is_done", "kind", "runs", "suspend")

    def __init__(self, address: int, kind: Kind, suspend: Suspend | None, data: bytes | None) -> None:
        self.address = address
        self.kind = kind
        self.suspend = suspend
        self.data = data
        self.is_done = False
        self.runs = ""
        """Where it runs, in words, if it does."""
        self.host: Frame | None = None
        """The frame among whose bytes it lies."""

    @property
    def is_asleep(self) -> bool:
        return self.suspend is not None and not self.is_done

    def handles(self) -> tuple[int, int]:
        """The addresses by which a library knows it: its own, and that of its promise."""
        return self.address, self.address + self.kind.promise_bytes.start

    def contents(self, program: Program, needed: int) -> bytes:
        """At least its first `needed` bytes. What a core file lacks reads as zero."""
        if self.data is None or len(self.data) < needed:
            self.data = program.debugger.read(self.address, needed) or bytes(needed)
        return self.data

    def state(self) -> str:
        if self.runs:
            return self.runs
        place = f" at {self.suspend.place}" if self.suspend and self.suspend.place else ""
        if self.is_done:
            return f"is done{place}"
        if self.suspend is None:
            return "is ending or has been destroyed"
        return f"waits to start{place}" if self.suspend.is_initial else f"waits{place}"

    def __str__(self) -> str:
        return f"{self.kind.name} {self.state()}"


def frame_at(program: Program, address: int) -> Frame | None:
    """Takes the word of the header there, whether or not the frame is alive."""
    header = program.debugger.read(address, 2 * program.debugger.word_size)
    if header is None:
        return None
    resume, destroy = program.words(header)
    kind = program.kind_of(destroy)
    data = program.debugger.read(address, kind.size) if kind else None
    if kind is None or data is None:
        return None
    # Before it is freed, a frame gets a small number in the place of its resume function.
    is_suspended = resume == 0 or resume >= PAGE_BYTES
    suspend = (
        kind.suspend(data, 0, resume == 0, program.symbols.resumers.get(resume)) if is_suspended else None
    )
    frame = Frame(address, kind, suspend, data)
    frame.is_done = resume == 0
    return frame


class Scan:
    """Searches `ranges`, which rise and are aligned to words."""

    def __init__(self, program: Program, ranges: list[range]) -> None:
        self.program = program
        self.ranges = ranges
        self.undescribed = 0
        """How many headers have led to no debug information of Corolith's."""
        self.unreadable_bytes = 0

    def headers(self) -> Iterator[Frame]:
        """All that looks like a sleeper, in the order of addresses."""
        program, symbols = self.program, self.program.symbols
        word_size, resumers = program.debugger.word_size, symbols.resumers
        for start, data in self._chunks("searching", overlap=word_size):
            words = program.words(data)
            for index in compress(count(), map(symbols.destroyers.__contains__, words[1:])):
                resume, offset = words[index], index * word_size
                if resume not in resumers:
                    continue
                kind = program.kind_of(words[index + 1])
                if kind is None or not kind.is_described:
                    self.undescribed += 1
                    continue
                whole: bytes | None = data[offset : offset + kind.size]
                if offset + kind.size > len(data):
                    whole = program.debugger.read(start + offset, kind.size)
                suspend = kind.suspend(whole, 0, False, resumers[resume]) if whole else None
                if suspend is not None:
                    yield Frame(start + offset, kind, suspend, whole if kind.size <= KEPT_BYTES else None)

    def stored_among(self, values: set[int]) -> set[int]:
        """Those that some word holds."""
        found: set[int] = set()
        for _, data in self._chunks("searching for handles in", overlap=0):
            found |= values.intersection(self.program.words(data))
        return found

    def _chunks(self, verb: str, overlap: int) -> Iterator[tuple[int, bytes]]:
        """Each has `overlap` bytes of the next. Those that are all zero are left out."""
        total = sum(span.stop - span.start for span in self.ranges)
        chunks = [
            (start, min(start + CHUNK_BYTES + overlap, span.stop))
            for span in self.ranges
            for start in range(span.start, span.stop, CHUNK_BYTES)
        ]
        title = f"{verb} {total >> 20:,} MiB"
        for start, stop in tracked(self.program.debugger, title, chunks, total > LONG_SCAN_BYTES):
            data = self._read(start, stop)
            if data != bytes(len(data)):
                yield start, data

    def _read(self, start: int, stop: int) -> bytes:
        """What cannot be read is zero."""
        data = self.program.debugger.read(start, stop - start)
        if data is not None:
            return data
        middle = (start + stop) // 2 // PAGE_BYTES * PAGE_BYTES
        if middle <= start or not any(self.program.debugger.read(end, 1) for end in (start, stop - 1)):
            self.unreadable_bytes += stop - start
            return bytes(stop - start)
        return self._read(start, middle) + self._read(middle, stop)
