"""What the threads' stacks say: which coroutines run, which embedded frames are alive, and which bytes are dead."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from .debugger import Call, Thread
from .frames import PAGE_BYTES, Frame, frame_at
from .kinds import Program
from .progress import tracked

# Those that a callee must preserve, on x86-64, x86 and AArch64.
PRESERVED_REGISTERS = ["rbx", "rbp", "r12", "r13", "r14", "r15", "ebx", "ebp", "esi", "edi"] + [
    f"x{number}" for number in range(19, 29)
]
LARGEST_GUARD_BYTES = 1 << 20
USUAL_STACK_BYTES = [1 << power for power in range(14, 31)]


class Activation(NamedTuple):
    """A call that runs a coroutine."""

    thread: int
    level: int
    frame: Frame | None
    """None if nothing tells any more where the frame is."""
    type_name: str
    is_inlined: bool


class Stacks:
    def __init__(self, program: Program) -> None:
        self._program = program
        threads = list(program.debugger.threads())
        self._threads = [thread for thread in threads if thread.calls]
        self.unknown_threads = [thread.number for thread in threads if not thread.calls]
        self.activations: list[Activation] = []
        """Those of each thread from the innermost on."""
        self.embedded: set[int] = set()
        """The live frames that running functions have embedded."""
        self.running: dict[int, Frame] = {}
        for thread in tracked(program.debugger, "reading the threads' stacks", self._threads, is_long=False):
            for level, call in enumerate(thread.calls):
                addresses = (variable.address() for variable in call.variables("__coro_embedded"))
                self.embedded.update(address for address in addresses if address is not None)
                self._note_activation(thread, level)

        pointers = [[call.stack_pointer() for call in thread.calls] for thread in self._threads]
        self.in_use = [_span_in_use(program.regions, of_thread) for of_thread in pointers]
        """The stack frames of each thread's calls."""
        self.dead = list(self._dead_ranges(sorted(pointer for some in pointers for pointer in some)))
        """What lies beyond each stack pointer, and the stacks of threads that have ended."""

    def variables(self, index: int) -> list[range]:
        """The bytes of each variable in `in_use[index]`."""
        variables = (variable for call in self._threads[index].calls for variable in call.variables())
        placed = ((variable.address(), variable) for variable in variables)
        return [range(start, start + variable.type().size) for start, variable in placed if start is not None]

    def _dead_ranges(self, stack_pointers: list[int]) -> Iterator[range]:
        for region in self._program.regions:
            lowest = stack_pointers[bisect_left(stack_pointers, region.start) :][:1]
            # The stack of the main thread is above all other memory.
            if region is not self._program.regions[-1]:
                yield range(region.start, min([*lowest, self._end_of_thread_stack(region)]))
            elif lowest and lowest[0] in region:
                yield range(region.start, lowest[0])

    def _note_activation(self, thread: Thread, level: int) -> None:
        call = thread.calls[level]
        for variable in call.variables("__coro_frame")[:1]:
            address, type_name = variable.address(), variable.type().name
            if address is not None:
                frame = frame_at(self._program, address)
            else:
                frame = None if call.is_inlined() else self._frame_in_registers(call, type_name)
            if frame is not None:
                # The linker may have folded this code with another coroutine's, whose lines it then has.
                place = call.place() if frame.kind.type_name == type_name else ""
                frame.suspend, frame.is_done = None, False
                frame.runs = f"runs on thread {thread.number}" + (f" at {place}" if place else "")
                frame = self.running.setdefault(frame.address, frame)
            if frame is not None or address is None:
                self.activations.append(Activation(thread.number, level, frame, type_name, call.is_inlined()))

    def _frame_in_registers(self, call: Call, type_name: str) -> Frame | None:
        """Debug information gives a variable up at its last use, as before `abort`, but the register may last."""
        values = {call.register(name) for name in PRESERVED_REGISTERS}
        frames = (frame_at(self._program, value) for value in values if value)
        found = [frame for frame in frames if frame is not None and frame.kind.type_name == type_name]
        return found[0] if len(found) == 1 else None

    def _end_of_thread_stack(self, region: range) -> int:
        """The start of `region`, unless it starts with a stack that glibc has made.

        The last page of one has the thread's descriptor, and that has the start and the size of the whole block,
        guard included. The kernel may have joined the region with the one above.
        """
        ends = [region.start + size for size in USUAL_STACK_BYTES if region.start + size < region.stop]
        for end in [region.stop, *ends]:
            words = self._program.words(self._program.debugger.read(end - PAGE_BYTES, PAGE_BYTES) or b"")
            for index, start in enumerate(words[:-1]):
                if 0 < region.start - start <= LARGEST_GUARD_BYTES and start + words[index + 1] == end:
                    return end
        return region.start


def _span_in_use(regions: list[range], stack_pointers: list[int]) -> range:
    """A backtrace may pass through several stacks, or go astray."""
    region = next((region for region in regions if stack_pointers[0] in region), range(0))
    inside = [pointer for pointer in stack_pointers if pointer in region]
    return range(min(inside, default=0), max(inside, default=0))
