"""What each command prints."""

from __future__ import annotations

import gc
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import groupby

from .census import Census, Neighbourhood
from .chains import Forest, Group
from .debugger import Category, Debugger, Failure, Member, Value
from .frames import Frame, frame_at
from .kinds import Program
from .links import Links
from .stacks import Stacks

SUMMARY = "Inspect the coroutines of a program that Corolith has compiled with -g."
# How deep the members of an object are searched for a handle.
SEARCH_DEPTH = 6


class Session:
    """What one command finds out."""

    def __init__(self, debugger: Debugger) -> None:
        self.debugger = debugger
        self.program = Program(debugger)

    @cached_property
    def stacks(self) -> Stacks:
        return Stacks(self.program)

    @cached_property
    def neighbourhood(self) -> Neighbourhood:
        return Neighbourhood(self.program, self.stacks)

    def frame_of(self, value: Value) -> Frame:
        """`value` is a frame, a promise, the address of either, or an object that holds such an address."""
        for address in _addresses_in(value, SEARCH_DEPTH):
            live = self.neighbourhood.around(address)
            if live is not None and address in live.handles():
                return live
            frame = (
                frame_at(self.program, address) if address != value.address() or _is_frame(value) else None
            )
            if frame is not None:
                return frame
        raise Failure("not the handle of a coroutine that was compiled with -g")

    def variable(self, handle: Value, name: str) -> tuple[int, Member]:
        """The address of the frame, and the variable or the member of one."""
        # This may serve the condition of a breakpoint, so it reads no stack unless it must.
        direct = (frame_at(self.program, address) for address in _addresses_in(handle, SEARCH_DEPTH - 1))
        frame = next(filter(None, direct), None) or self.frame_of(handle)
        members = _variables(frame)
        found = next((member for member in members if member.name == name), None)
        for part in name.split(".") if found is None else []:
            found = next((member for member in members if member.name == part), None)
            if found is None:
                break
            members = [inner._replace(offset=found.offset + inner.offset) for inner in _fields(found)]
        if found is None:
            raise Failure(f"`{name}` is not in the frame at this suspend")
        return frame.address, found

    def running_chains(self, first_level: int) -> Iterator[str]:
        """Those of the coroutines that the selected thread runs, from that level of its backtrace outwards."""
        thread, links = self.debugger.selection()[0], Links(self.program, self.neighbourhood)
        activations = [a for a in self.stacks.activations if a.thread == thread and a.level >= first_level]
        shown: set[Frame] = set()
        for activation in activations:
            if activation.frame is None:
                yield f"The coroutine in frame #{activation.level} has no frame that can be found here."
            elif activation.frame not in shown:
                chain = links.chain(activation.frame)
                shown.update(chain)
                yield f"The coroutine in frame #{activation.level} and its awaiters:"
                yield from _chain_lines(chain)
        if not activations:
            yield "No coroutine runs here. `coro list` shows those that sleep."


def _is_frame(value: Value) -> bool:
    type = value.type()
    return type.category is Category.STRUCT and any(member.name == "__resume_fn" for member in type.members())


def _addresses_in(value: Value, depth: int) -> Iterator[int]:
    category = value.type().category
    if category in (Category.POINTER, Category.INTEGER):
        yield from filter(None, [value.integer()])
    elif category in (Category.STRUCT, Category.UNION) and depth > 0:
        yield from filter(None, [value.address()] if depth == SEARCH_DEPTH else [])
        for member in value.members():
            yield from _addresses_in(member, depth - 1)


def _fields(member: Member) -> list[Member]:
    """Its own, and then those of its bases and anonymous members."""
    if member.type.category not in (Category.STRUCT, Category.UNION):
        return []
    own = member.type.members()
    bases = [base for base in own if not base.name]
    return own + [
        field._replace(offset=base.offset + field.offset) for base in bases for field in _fields(base)
    ]


def _variables(frame: Frame) -> list[Member]:
    promise = [frame.kind.promise] if frame.kind.promise else []
    return promise + (frame.suspend.variables if frame.suspend else [])


def _chain_lines(chain: list[Frame]) -> Iterator[str]:
    return (f"#{number} {frame.address:#x} {frame}" for number, frame in enumerate(chain))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _group_lines(group: Group) -> Iterator[str]:
    count, number = len(group.levels[0]), 0
    yield f"{_counted(count, 'chain')}, {_counted(group.size, 'byte')}"
    for (text, frames), repeats in groupby((str(level[0]), len(level)) for level in group.levels):
        depth = len(list(repeats))
        numbers = f"#{number}" if depth == 1 else f"#{number}-{number + depth - 1}"
        yield f"  {numbers} {text}" + (f" ({_counted(frames, 'frame')})" if frames != count else "")
        number += depth
    if group.holder is not None:
        yield f"  held by {group.holder}"


def _warnings(session: Session, census: Census) -> Iterator[str]:
    if census.scan.undescribed:
        yield f"Left out: {_counted(census.scan.undescribed, 'frame')} of code built without Corolith or -g."
    unsearched = census.scan.unreadable_bytes + sum(region.stop - region.start for region in census.skipped)
    if unsearched:
        yield f"Left out: {_counted(unsearched, 'byte')} of memory that could not be searched."
    for number in session.stacks.unknown_threads:
        yield f"Thread {number} is not stopped, or has no backtrace. What it runs may seem asleep."
    lost = [a for a in session.stacks.activations if a.frame is None and not a.is_inlined]
    kinds = {frame.kind.type_name: frame.kind for frame in census.frames if frame.is_asleep} if lost else {}
    for activation in lost:
        if activation.type_name in kinds:
            yield (
                f"Thread {activation.thread} runs {kinds[activation.type_name].name} in frame #{activation.level}, "
                "but has lost its address. One of those that seem asleep may be it."
            )


def list_sleepers(session: Session, arguments: str) -> Iterator[str]:
    """List all suspended coroutines. Equal chains of awaiters are shown once, the largest first.
    Usage: coro list [--handles] [PATTERN]
    PATTERN is a regular expression. It picks the chains in which some name or FILE:LINE matches.
    --handles adds a line for each chain, with the handles of its sleepers."""
    words = arguments.split()
    text = " ".join(word for word in words if word != "--handles")
    if text.startswith("--"):
        raise Failure("usage: coro list [--handles] [PATTERN]")
    try:
        pattern = re.compile(text)
    except re.error as error:
        raise Failure(f"`{text}` is not a regular expression: {error}") from None
    if not session.program.symbols.destroyers:
        raise Failure("the program has no symbol of a coroutine: is it stripped?")
    if not session.program.regions:
        raise Failure("the debugger has no map of this target's memory")

    def matches(frame: Frame) -> bool:
        # A line that is copied from the list may have parentheses, which a regular expression misreads.
        lines = (str(frame), f"{frame.kind.full_name} {frame.state()}")
        return any(pattern.search(line) or text in line for line in lines)

    census = Census(session.program, session.stacks)
    forest = Forest(session.program, census)
    sleepers: set[Frame] = set()
    for group in forest.groups():
        shown = [level[0] for level in group.levels] + ([group.holder] if group.holder else [])
        if text and not any(map(matches, shown)):
            continue
        sleepers.update(*(level for level in group.levels if level[0].is_asleep))
        yield from _group_lines(group)
        for first in group.levels[0] if "--handles" in words else []:
            yield "    " + " ".join(f"{frame.address:#x}" for frame in forest.chain(first) if frame.is_asleep)
        yield ""
    size = sum(map(forest.own_size, sleepers))
    yield f"{_counted(len(sleepers), 'sleeping coroutine')}, {_counted(size, 'byte')}"
    yield from _warnings(session, census)


def backtrace(session: Session, arguments: str) -> Iterator[str]:
    """Print the native backtrace, and then the awaiters of the coroutines in it.
    Usage: coro bt [ARGUMENTS OF bt]"""
    yield session.debugger.backtrace(arguments).rstrip("\n")
    yield from session.running_chains(0)


def chain(session: Session, arguments: str) -> Iterator[str]:
    """Print a coroutine and each coroutine that awaits it.
    Usage: coro chain [HANDLE]
    With no HANDLE, it starts from the coroutine that runs in the selected frame, or that has called it."""
    if not arguments:
        return session.running_chains(session.debugger.selection()[1])
    first = session.frame_of(session.debugger.evaluate(arguments))
    return _chain_lines(Links(session.program, session.neighbourhood).chain(first))


def print_frame(session: Session, arguments: str) -> Iterator[str]:
    """Print where a suspended coroutine waits, its promise and its live variables.
    Usage: coro print HANDLE"""
    if not arguments:
        raise Failure("usage: coro print HANDLE")
    frame = session.frame_of(session.debugger.evaluate(arguments))
    yield str(frame)
    for name, offset, type in _variables(frame):
        yield f"  {name} = " + type.format_at(frame.address + offset).replace("\n", "\n  ")


Command = Callable[[Session, str], Iterator[str]]
COMMANDS: dict[str, Command] = {"list": list_sleepers, "bt": backtrace, "chain": chain, "print": print_frame}


def run(command: Command, debugger: Debugger, arguments: str) -> str:
    # The collector would walk a million frames again and again, and find no garbage.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return "".join(line + "\n" for line in command(Session(debugger), arguments.strip()))
    finally:
        if was_collecting:
            gc.enable()


def explain(error: BaseException) -> str:
    """One line for the user, in the place of a traceback."""
    if isinstance(error, KeyboardInterrupt):
        return "interrupted"
    return str(error) if isinstance(error, Failure) else f"coro has failed: {type(error).__name__}: {error}"
