"""What the debug information says of one coroutine function. docs/debugging.md lists the names."""

from __future__ import annotations

import os
import struct
from collections.abc import Iterable, Iterator
from functools import cached_property

from .debugger import Category, Debugger, Function, Member, Type
from .elf import Symbols
from .names import abbreviate, coroutine_name

# Longer arrays are buffers, whose bytes may be left over from anything.
SEARCHED_ELEMENTS = 16
SEARCHED_PROMISE_WORDS = 64


def word_format(word_size: int) -> str:
    return "Q" if word_size == 8 else "I"


def word_reader(offsets: Iterable[int], word_size: int) -> struct.Struct:
    """Unpacks the words at `offsets` from a frame."""
    layout, end = "<", 0
    for offset in sorted(set(offsets)):
        if offset >= end:
            layout += f"{offset - end}x{word_format(word_size)}"
            end = offset + word_size
    return struct.Struct(layout)


def pointer_offsets(type: Type, start: int, word_size: int, in_unions: bool) -> Iterator[int]:
    """Where an object at `start` may hold an address."""
    if type.size < word_size:
        return
    if type.category in (Category.POINTER, Category.REFERENCE, Category.INTEGER):
        if type.size == word_size:
            yield start
    elif type.category is Category.STRUCT or (type.category is Category.UNION and in_unions):
        for member in type.members():
            yield from pointer_offsets(member.type, start + member.offset, word_size, in_unions)
    elif type.category is Category.ARRAY:
        element = type.element()
        if element.size and type.size <= SEARCHED_ELEMENTS * element.size:
            for offset in range(start, start + type.size, element.size):
                yield from pointer_offsets(element, offset, word_size, in_unions)


class Suspend:
    """A place where a coroutine can wait, and what its frame holds there."""

    def __init__(self, kind: Kind, number: int | None, members: list[Member]) -> None:
        def numbers_after(prefix: str) -> list[int]:
            return [int(member.name[len(prefix) :]) for member in members if member.name.startswith(prefix)]

        self.kind = kind
        self.variables = [member for member in members if not member.name.startswith("__coro_")]
        self.embedded_offsets = numbers_after("__coro_embedded_")
        self.temporary_words = word_reader(numbers_after("__coro_temporary_"), kind.word_size)
        self.is_initial = any(member.name == "__coro_initial" for member in members)
        lines = numbers_after("__coro_line_") or [kind.label_lines.get(f"__coro_resume_{number}", 0)]
        self.place = f"{kind.file}:{lines[0]}" if lines[0] else ""

    @cached_property
    def variable_words(self) -> struct.Struct:
        size = self.kind.word_size
        offsets = (pointer_offsets(type, start, size, in_unions=True) for _, start, type in self.variables)
        return word_reader((offset for some in offsets for offset in some), size)


class Kind:
    """A coroutine function, known through the scope of the function in a frame's destroy slot."""

    def __init__(self, function: Function, is_cleanup: bool, word_size: int) -> None:
        frame_type = function.variables["__coro_frame"]
        self.word_size = word_size
        self.full_name = coroutine_name(function.name)
        self.name = abbreviate(self.full_name)
        self.file = os.path.basename(function.file)
        self.label_lines = function.label_lines
        self.type_name = frame_type.name
        self.size = frame_type.size
        self.is_embedded = is_cleanup or "__coro_always_embedded" in function.variables

        members = {member.name: member for member in frame_type.members()}
        self._index = members.get("__coro_index")
        self._final_index = members.get("__coro_final_index")
        views = members.get("__coro_suspends")
        self.is_described = views is not None
        """Whether it is Corolith's. Stock clang's frames do not show that they were destroyed."""
        self._views = {view.name: view.type for view in views.type.element().members()} if views else {}
        self._suspends: dict[tuple[bool, int | None], Suspend | None] = {}

        self.promise = members.get("__promise")
        start = self.promise.offset if self.promise else 2 * word_size
        self.promise_bytes = range(start, start + self.promise.type.size if self.promise else start)
        pointers = list(pointer_offsets(self.promise.type, start, word_size, False)) if self.promise else []
        self.promise_pointers = word_reader(pointers, word_size)
        """The members that are sure to have been written."""
        words = self.promise_bytes[: len(self.promise_bytes) // word_size * word_size : word_size]
        self.promise_words = word_reader([*words[:SEARCHED_PROMISE_WORDS], *pointers], word_size)

    def suspend(self, frame: bytes, start: int, is_done: bool, resumed: int | None) -> Suspend | None:
        """That of the frame at `start` in these bytes. Its resume function may serve only the suspend `resumed`."""
        index = self._index or (self._final_index if is_done else None)
        if index is not None:
            start += index.offset
            resumed = int.from_bytes(frame[start : start + index.type.size], "little")
        key = (is_done, resumed)
        if key not in self._suspends:
            self._suspends[key] = self._describe(
                "final_" if is_done else "waiting_", resumed, index is not None
            )
        return self._suspends[key]

    def _describe(self, prefix: str, number: int | None, is_from_index: bool) -> Suspend | None:
        if not self.is_described:
            return Suspend(self, number, [])
        numbers = [int(name[len(prefix) :]) for name in self._views if name.startswith(prefix)]
        if len(numbers) == 1 and not is_from_index:
            number = numbers[0]
        return (
            Suspend(self, number, self._views[f"{prefix}{number}"].members()) if number in numbers else None
        )


class Program:
    """The coroutine functions of the debugged program."""

    def __init__(self, debugger: Debugger) -> None:
        self.debugger = debugger
        self.symbols = Symbols(debugger.images())
        self._kinds: dict[int, Kind | None] = {}

    def kind_of(self, destroy: int) -> Kind | None:
        """That of a frame whose destroy slot holds this address."""
        if destroy not in self._kinds:
            function = self.debugger.function_at(destroy)
            self._kinds[destroy] = (
                Kind(function, destroy in self.symbols.cleanups, self.debugger.word_size)
                if function is not None and "__coro_frame" in function.variables
                else None
            )
        return self._kinds[destroy]

    @cached_property
    def regions(self) -> list[range]:
        """The writable memory, in the order of its addresses."""
        return sorted(self.debugger.writable_regions(), key=lambda region: region.start)

    def words(self, data: bytes) -> memoryview:
        whole = memoryview(data)[: len(data) - len(data) % self.debugger.word_size]
        return whole.cast("Q") if self.debugger.word_size == 8 else whole.cast("I")
