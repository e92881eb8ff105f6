"""The commands in gdb."""

from __future__ import annotations

import inspect
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import gdb

from . import commands
from .debugger import (
    DEVICE,
    Call,
    Category,
    Failure,
    Function,
    Image,
    Member,
    Thread,
    Type,
    Value,
)

CATEGORIES = {
    gdb.TYPE_CODE_PTR: Category.POINTER,
    gdb.TYPE_CODE_REF: Category.REFERENCE,
    gdb.TYPE_CODE_RVALUE_REF: Category.REFERENCE,
    gdb.TYPE_CODE_INT: Category.INTEGER,
    gdb.TYPE_CODE_STRUCT: Category.STRUCT,
    gdb.TYPE_CODE_UNION: Category.UNION,
    gdb.TYPE_CODE_ARRAY: Category.ARRAY,
}
CORE_SEGMENT = re.compile(r"(0x\w+)->(0x\w+) at \w+: load\w+ (.*)")
MAPPING = re.compile(r"^\s*(0x\w+)\s+(0x\w+)\s+0x\w+\s+0x\w+ *([-r][-w][-x][ps])? *(.*)$", re.MULTILINE)
TEXT_SECTION = re.compile(r"(0x\w+) - 0x\w+ is \.text(?: in (.*))?$", re.MULTILINE)


def output_of(command: str) -> str:
    return gdb.execute(command, to_string=True) or ""


@contextmanager
def setting(name: str, value: str) -> Iterator[None]:
    before = gdb.parameter(name)
    output_of(f"set {name} {value}")
    try:
        yield
    finally:
        output_of(f"set {name} {('off', 'on')[before] if isinstance(before, bool) else before}")


def fields_of(type: gdb.Type) -> list[gdb.Field]:
    """Static members and virtual bases have no position."""
    return [
        field for field in type.fields() if getattr(field, "bitpos", None) is not None and not field.bitsize
    ]


class GdbType:
    def __init__(self, type: gdb.Type) -> None:
        self.declared = type
        self._type = type.strip_typedefs()
        self.name = self._type.name or ""
        self.size = self._type.sizeof
        self.category = CATEGORIES.get(self._type.code, Category.OTHER)

    def members(self) -> list[Member]:
        return [
            Member(
                "" if field.is_base_class else field.name or "", (field.bitpos or 0) // 8, GdbType(field.type)
            )
            for field in fields_of(self._type)
            if field.type is not None
        ]

    def element(self) -> Type:
        return GdbType(self._type.target())

    def at(self, address: int) -> gdb.Value:
        if self.category is Category.REFERENCE:
            # gdb makes no pointer to a reference.
            return gdb.Value(gdb.selected_inferior().read_memory(address, self.size), self.declared)
        return gdb.Value(address).cast(self.declared.pointer()).dereference()

    def format_at(self, address: int) -> str:
        try:
            with setting("language", "c++"):
                return str(self.at(address))
        except gdb.error as error:
            return f"<{error}>"


class GdbValue:
    def __init__(self, value: gdb.Value) -> None:
        is_reference = GdbType(value.type).category is Category.REFERENCE
        self._value = value.referenced_value() if is_reference else value

    def type(self) -> Type:
        return GdbType(self._value.type)

    def address(self) -> int | None:
        try:
            return None if self._value.address is None else int(self._value.address)
        except gdb.error:
            return None

    def integer(self) -> int | None:
        return None if self._value.is_optimized_out else int(self._value) % (1 << 64)

    def members(self) -> list[Value]:
        members: list[Value] = []
        for field in fields_of(self._value.type.strip_typedefs()):
            try:
                members.append(GdbValue(self._value[field]))
            except gdb.error:
                continue
        return members


class GdbCall:
    """A `gdb.Frame` is of use only while its thread is selected."""

    def __init__(self, thread: gdb.InferiorThread, frame: gdb.Frame) -> None:
        self._thread = thread
        self._frame = frame
        self._stack_pointer = int(frame.read_register("sp"))

    def _selected(self) -> gdb.Frame:
        if gdb.selected_thread() != self._thread:
            self._thread.switch()
        return self._frame

    def stack_pointer(self) -> int:
        return self._stack_pointer

    def is_inlined(self) -> bool:
        return self._selected().type() == gdb.INLINE_FRAME

    def place(self) -> str:
        line = self._selected().find_sal()
        return f"{os.path.basename(line.symtab.filename)}:{line.line}" if line.symtab and line.line else ""

    def variables(self, name: str | None = None) -> list[Value]:
        frame, values = self._selected(), list[Value]()
        try:
            # A function that has left by a tail call is only in the backtrace as a guess.
            block = frame.block() if frame.type() != gdb.TAILCALL_FRAME else None
        except RuntimeError:
            return values
        while block is not None:
            for symbol in block:
                if (symbol.is_variable or symbol.is_argument) and name in (None, symbol.name):
                    try:
                        values.append(GdbValue(symbol.value(frame)))
                    except gdb.error:
                        continue
            block = block.superblock if block.function is None else None
        return values

    def register(self, name: str) -> int | None:
        try:
            return GdbValue(self._selected().read_register(name)).integer()
        except (ValueError, gdb.error):
            return None


def calls_of(thread: gdb.InferiorThread) -> list[Call]:
    """As many as can be found: the thread may be running, or its stack damaged."""
    calls: list[Call] = []
    with suppress(gdb.error):
        thread.switch()
        frame: gdb.Frame | None = gdb.newest_frame()
        while frame is not None:
            calls.append(GdbCall(thread, frame))
            frame = frame.older()
    return calls


class Gdb:
    def __init__(self) -> None:
        if gdb.selected_thread() is None:
            raise Failure("there is no process and no core file")
        frame = gdb.selected_frame()
        self._selection = (gdb.selected_thread().num, frame.level())
        self.word_size = frame.read_register("pc").type.sizeof

    def read(self, address: int, size: int) -> bytes | None:
        try:
            return bytes(gdb.selected_inferior().read_memory(address, size))
        except (gdb.MemoryError, OverflowError):
            return None

    def writable_regions(self) -> list[range]:
        segments = CORE_SEGMENT.findall(output_of("maintenance info sections"))
        if segments:
            spans = [(start, end) for start, end, flags in segments if "READONLY" not in flags]
        else:
            try:
                mappings = MAPPING.findall(output_of("info proc mappings"))
            except gdb.error:
                # A remote target may not tell.
                mappings = []
            spans = [
                (a, b) for a, b, access, path in mappings if "-" not in access[:2] and not DEVICE.match(path)
            ]
        return [range(int(start, 16), int(end, 16)) for start, end in spans]

    def images(self) -> list[Image]:
        main = gdb.selected_inferior().progspace.filename or ""
        sections = TEXT_SECTION.findall(output_of("info files"))
        addresses = {os.path.realpath(path or main): int(start, 16) for start, path in sections}
        # A separate file of debug information has the symbols that its owner was stripped of.
        owners = ((file.filename, (file.owner or file).filename) for file in gdb.objfiles())
        found = ((path, addresses.get(os.path.realpath(owner or ""))) for path, owner in owners)
        return [Image(path, address) for path, address in found if path and address is not None]

    def function_at(self, address: int) -> Function | None:
        try:
            block = gdb.block_for_pc(address)
        except (RuntimeError, OverflowError):
            return None
        # Not one that is inlined at its start.
        while block is not None and block.superblock is not None and not block.superblock.is_static:
            block = block.superblock
        if block is None or block.function is None:
            return None
        own = [symbol for symbol in block if symbol.name.startswith("__coro_")]
        return Function(
            block.function.name,
            block.function.symtab.filename,
            {symbol.name: GdbType(symbol.type) for symbol in own if symbol.type is not None},
            {symbol.name: symbol.line for symbol in own},
        )

    def threads(self) -> Iterator[Thread]:
        # Only the caller of `main` tells where the stack frame of `main` ends.
        with setting("backtrace past-main", "on"):
            for thread in gdb.selected_inferior().threads():
                yield Thread(thread.num, calls_of(thread))

    def selection(self) -> tuple[int, int]:
        return self._selection

    def evaluate(self, expression: str) -> Value:
        with setting("language", "c++"):
            return GdbValue(gdb.parse_and_eval(expression))

    def backtrace(self, arguments: str) -> str:
        return output_of(f"backtrace {arguments}")

    def tell_progress(self, text: str) -> None:
        gdb.write(text + "\n", gdb.STDERR)
        gdb.flush(gdb.STDERR)

    def check_interrupt(self) -> None:
        """gdb raises it by itself."""


@contextmanager
def attached() -> Iterator[Gdb]:
    """Leaves the user's selection as it was, and turns each exception into a plain message."""
    try:
        debugger = Gdb()
        thread, frame = gdb.selected_thread(), gdb.selected_frame()
        try:
            yield debugger
        finally:
            if gdb.selected_thread() != thread:
                thread.switch()
            if gdb.selected_frame() != frame:
                frame.select()
    except gdb.error as error:
        raise gdb.GdbError(str(error)) from None
    except (Exception, KeyboardInterrupt) as error:  # noqa: BLE001 (the user is to see no traceback)
        raise gdb.GdbError(commands.explain(error)) from None


class Prefix(gdb.Command):
    __doc__ = commands.SUMMARY

    def __init__(self) -> None:
        super().__init__("coro", gdb.COMMAND_STACK, prefix=True)

    def invoke(self, argument: str, from_tty: bool) -> None:
        raise gdb.GdbError(f"usage: coro {'|'.join(commands.COMMANDS)}; see `help coro`")


class Subcommand(gdb.Command):
    def __init__(self, name: str, command: commands.Command) -> None:
        self.__doc__ = inspect.getdoc(command)
        self._command = command
        super().__init__(f"coro {name}", gdb.COMMAND_STACK, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        with attached() as debugger:
            text = commands.run(self._command, debugger, argument)
        try:
            gdb.write(text)
        except KeyboardInterrupt:
            # The user has left the pager.
            return


class VariableFunction(gdb.Function):
    """$coro_var(HANDLE, "name") is a variable of a suspended coroutine."""

    def __init__(self) -> None:
        super().__init__("coro_var")

    def invoke(self, *arguments: gdb.Value) -> gdb.Value:
        if len(arguments) != 2:
            raise gdb.GdbError('usage: $coro_var(HANDLE, "name")')
        with attached() as debugger:
            address, member = commands.Session(debugger).variable(
                GdbValue(arguments[0]), arguments[1].string()
            )
            assert isinstance(member.type, GdbType)
            return member.type.at(address + member.offset)


def register() -> None:
    Prefix()
    for name, command in commands.COMMANDS.items():
        Subcommand(name, command)
    VariableFunction()
