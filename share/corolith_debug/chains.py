"""Groups the chains of awaiters that wait at the same places."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from .census import Census
from .frames import Frame
from .kinds import Program
from .links import Links
from .progress import tracked

MANY_FRAMES = 100_000


class Group(NamedTuple):
    """Chains that look the same."""

    levels: list[list[Frame]]
    """The frames that await nothing, then their awaiters, and so on. Chains may share awaiters."""
    holder: Frame | None
    """A frame that holds the last of one chain without awaiting it."""
    size: int


class Forest:
    """All frames of a census, each below its awaiter."""

    def __init__(self, program: Program, census: Census) -> None:
        self._program = program
        self._frames = census.frames
        self.awaiters: dict[Frame, Frame] = {}
        self._holders: dict[Frame, Frame] = {}
        self._embedded_bytes: dict[Frame, int] = {}
        self._tops: dict[Frame, Frame] = {}
        """Shortcuts towards the last awaiter."""
        links = Links(program, census)
        for frame in self._each("finding the awaiters of"):
            awaiter = links.awaiter(frame)
            if awaiter is not None:
                self._link(frame, awaiter)
            if frame.host is not None:
                self._holders[frame] = frame.host
                self._embedded_bytes[frame.host] = self._embedded_bytes.get(frame.host, 0) + frame.kind.size
        temporaries: dict[Frame, Frame] = {}
        for holder in self._each("finding the holders of"):
            for frame, is_temporary in links.held_by(holder):
                if frame not in self.awaiters and self._top(holder) is not frame:
                    (temporaries if is_temporary else self._holders).setdefault(frame, holder)
        for frame, holder in temporaries.items():
            if frame in self._holders or (frame.suspend is not None and frame.suspend.is_initial):
                self._holders.setdefault(frame, holder)
            else:
                self._link(frame, holder)

    def own_size(self, frame: Frame) -> int:
        """Its bytes, less those of the live frames in it."""
        return frame.kind.size - self._embedded_bytes.get(frame, 0)

    def chain(self, frame: Frame | None) -> Iterator[Frame]:
        while frame is not None:
            yield frame
            frame = self.awaiters.get(frame)

    def groups(self) -> list[Group]:
        """Those that have a sleeper, the largest first."""
        awaiting = set(self.awaiters.values())
        numbers: dict[Hashable, int] = {}
        shapes: dict[Frame, int] = {}
        firsts: dict[int, list[Frame]] = {}
        for frame in self._each("grouping"):
            if frame not in awaiting:
                firsts.setdefault(self._shape(frame, shapes, numbers), []).append(frame)
        groups = [group for group in map(self._group, firsts.values()) if group.size]
        return sorted(groups, key=lambda group: (-group.size, -len(group.levels[0]), str(group.levels[0][0])))

    def _each(self, verb: str) -> Iterator[Frame]:
        title = f"{verb} {len(self._frames):,} coroutines"
        return tracked(self._program.debugger, title, self._frames, len(self._frames) > MANY_FRAMES)

    def _link(self, frame: Frame, awaiter: Frame) -> None:
        """Unless that would close a circle."""
        top = self._top(awaiter)
        if top is not frame:
            self.awaiters[frame] = awaiter
            self._tops[frame] = top

    def _top(self, frame: Frame) -> Frame:
        tops = self._tops
        while frame in tops:
            higher = tops[frame]
            tops[frame] = frame = tops.get(higher, higher)
        return frame

    def _shape(self, first: Frame, shapes: dict[Frame, int], numbers: dict[Hashable, int]) -> int:
        """A number that all chains have which look like that from `first` on. `shapes` has those known so far."""
        path = []
        frame: Frame | None = first
        while frame is not None and frame not in shapes:
            path.append(frame)
            frame = self.awaiters.get(frame)
        holder = self._holders.get(path[-1])
        rest: Hashable = shapes[frame] if frame is not None else holder and _look(holder)
        for frame in reversed(path):
            rest = shapes[frame] = numbers.setdefault((_look(frame), rest), len(numbers))
        return shapes[first]

    def _group(self, firsts: list[Frame]) -> Group:
        levels = [firsts]
        while levels[-1][0] in self.awaiters:
            levels.append(list(dict.fromkeys(map(self.awaiters.__getitem__, levels[-1]))))
        size = sum(sum(map(self.own_size, level)) for level in levels if level[0].is_asleep)
        return Group(levels, self._holders.get(levels[-1][0]), size)


def _look(frame: Frame) -> Hashable:
    """Each file has its own copy of an inline coroutine, and embedded frames have a kind of their own."""
    suspend = frame.suspend
    return (frame.kind.full_name, frame.runs if suspend is None else (suspend.place, suspend.is_initial))
