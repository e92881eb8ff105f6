"""Shows suspended C++ coroutines that Corolith has lowered. Load it with `source corolith-gdb.py`.

coro print HANDLE          where the coroutine waits, its promise and its live variables
coro chain HANDLE          the same location for it and for each coroutine that awaits it
$coro_var(HANDLE, "name")  one variable, for use in expressions
"""

from __future__ import annotations

import re
from collections.abc import Iterator

import gdb

HANDLE_TYPE = re.compile(r"std::(\w+::)?coroutine_handle<")
OWN_MEMBER = "__coro_suspends"
# How deep the members of a promise or of a task are searched for a handle.
SEARCH_DEPTH = 4


def pointer_at(address: int) -> int:
    return int(gdb.Value(address).cast(gdb.lookup_type("void").pointer().pointer()).dereference())


def function_at(address: int) -> gdb.Block | None:
    """The function whose code starts there, rather than one that is inlined at its start."""
    try:
        block = gdb.block_for_pc(address)
    except RuntimeError:
        return None
    while block is not None and block.superblock is not None and not block.superblock.is_static:
        block = block.superblock
    return block if block is not None and block.function is not None else None


def symbol_in(function: gdb.Block, name: str) -> gdb.Symbol | None:
    return next((symbol for symbol in function if symbol.name == name), None)


def member_names(struct: gdb.Type) -> list[str]:
    return [field.name for field in struct.fields() if field.name is not None]


class Coroutine:
    """A frame, understood through the scope of its destroy function."""

    def __init__(self, address: int, scope: gdb.Block, frame_type: gdb.Type) -> None:
        self.address = address
        self.scope = scope
        self.frame = gdb.Value(address).cast(frame_type.pointer()).dereference()
        self.members = member_names(frame_type)

    @staticmethod
    def at(address: int) -> Coroutine | None:
        try:
            scope = function_at(pointer_at(address + gdb.lookup_type("void").pointer().sizeof))
        except gdb.MemoryError:
            return None
        frame = symbol_in(scope, "__coro_frame") if scope is not None else None
        if scope is None or frame is None or frame.type is None:
            return None
        return Coroutine(address, scope, frame.type)

    @staticmethod
    def of(value: gdb.Value) -> Coroutine:
        """`value` is an address, a handle, or an object that holds one."""
        is_address = value.type.strip_typedefs().code in (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_INT)
        found = Coroutine.at(int(value)) if is_address else next(coroutines_in(value), None)
        if found is None:
            raise gdb.GdbError("not the handle of a coroutine that was compiled with -g")
        return found

    def views(self) -> dict[str, gdb.Type]:
        """The type of each suspend, named `waiting_N` or `final_N`."""
        if OWN_MEMBER not in self.members:
            return {}
        fields = self.frame[OWN_MEMBER].type.target().fields()
        return {field.name: field.type for field in fields if field.name and field.type}

    def is_done(self) -> bool:
        return int(self.frame["__resume_fn"]) == 0

    def suspend(self) -> int | None:
        if "__coro_index" in self.members:
            return int(self.frame["__coro_index"])
        if self.is_done() and "__coro_final_index" in self.members:
            return int(self.frame["__coro_final_index"])
        # With no index, either each suspend has a resume function of its own, or there is but one.
        resume = function_at(int(self.frame["__resume_fn"]))
        name = resume.function.linkage_name if resume and resume.function else ""
        numbered = re.search(r"\.resume\.(\d+)", name)
        if numbered:
            return int(numbered[1])
        kind = "final_" if self.is_done() else "waiting_"
        return next((int(view[len(kind) :]) for view in self.views() if view.startswith(kind)), None)

    def location(self) -> str:
        function = self.scope.function
        assert function is not None
        name = re.sub(r" \[clone [^]]*\]", "", function.name)
        label = symbol_in(self.scope, f"__coro_resume_{self.suspend()}")
        place = f" at {label.symtab.filename}:{label.line}" if label is not None else ""
        return f"{name} {'is done' if self.is_done() else 'waits'}{place}"

    def promise(self) -> gdb.Value | None:
        return self.frame["__promise"] if "__promise" in self.members else None

    def variables(self) -> dict[str, gdb.Value]:
        """Those that are in the frame at its present suspend."""
        view = self.views().get(f"{'final' if self.is_done() else 'waiting'}_{self.suspend()}")
        if view is None:
            return {}
        contents = gdb.Value(self.address).cast(view.pointer()).dereference()
        return {name: contents[name] for name in member_names(view)}

    def chain(self) -> Iterator[Coroutine]:
        """It and its awaiters. An awaiter is the first other coroutine that a promise leads to."""
        seen: set[int] = set()
        current: Coroutine | None = self
        while current is not None:
            yield current
            seen.add(current.address)
            promise = current.promise()
            others = coroutines_in(promise) if promise is not None else iter(())
            current = next((other for other in others if other.address not in seen), None)


def coroutines_in(value: gdb.Value, depth: int = SEARCH_DEPTH) -> Iterator[Coroutine]:
    """The coroutines whose handles are in `value`."""
    kind = value.type.strip_typedefs()
    if kind.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
        yield from coroutines_in(value.referenced_value(), depth)
    elif kind.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION) and not value.is_optimized_out:
        # Static members have no position.
        fields = [field for field in kind.fields() if hasattr(field, "bitpos")]
        if HANDLE_TYPE.match(kind.name or ""):
            found = Coroutine.at(int(value[fields[0]]))
            yield from [found] if found is not None else []
        elif depth > 0:
            for field in fields:
                yield from coroutines_in(value[field], depth - 1)


class CoroCommand(gdb.Command):
    """Inspect suspended coroutines."""

    def __init__(self) -> None:
        super().__init__("coro", gdb.COMMAND_DATA, prefix=True)


class PrintCommand(gdb.Command):
    """Print where a suspended coroutine waits, its promise and its live variables.
    Usage: coro print HANDLE"""

    def __init__(self) -> None:
        super().__init__("coro print", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        coroutine = Coroutine.of(gdb.parse_and_eval(argument))
        print(coroutine.location())
        for name, value in {"__promise": coroutine.promise(), **coroutine.variables()}.items():
            if value is not None:
                print(f"  {name} = {value}")


class ChainCommand(gdb.Command):
    """Print a coroutine and each coroutine that awaits it.
    Usage: coro chain HANDLE"""

    def __init__(self) -> None:
        super().__init__("coro chain", gdb.COMMAND_STACK, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        for number, coroutine in enumerate(Coroutine.of(gdb.parse_and_eval(argument)).chain()):
            print(f"#{number} {coroutine.address:#x} {coroutine.location()}")


class VariableFunction(gdb.Function):
    """$coro_var(HANDLE, "name") is a variable of a suspended coroutine."""

    def __init__(self) -> None:
        super().__init__("coro_var")

    def invoke(self, *arguments: gdb.Value) -> gdb.Value:
        if len(arguments) != 2:
            raise gdb.GdbError('usage: $coro_var(HANDLE, "name")')
        name, variables = arguments[1].string(), Coroutine.of(arguments[0]).variables()
        if name in variables:
            return variables[name]
        whole, *path = name.split(".")
        if whole not in variables:
            raise gdb.GdbError(f"`{name}` is not in the frame at this suspend")
        value = variables[whole]
        for field in path:
            value = value[field]
        return value


CoroCommand()
PrintCommand()
ChainCommand()
VariableFunction()
