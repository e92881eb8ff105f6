"""The commands in lldb."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterator
from typing import Any

import lldb  # type: ignore[import-not-found]

from . import commands
from .debugger import (
    DEVICE,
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
    lldb.eTypeClassPointer: Category.POINTER,
    lldb.eTypeClassReference: Category.REFERENCE,
    lldb.eTypeClassStruct: Category.STRUCT,
    lldb.eTypeClassClass: Category.STRUCT,
    lldb.eTypeClassUnion: Category.UNION,
    lldb.eTypeClassArray: Category.ARRAY,
}


class LldbType:
    def __init__(self, target: Any, type: Any) -> None:
        self._target = target
        self._declared = type
        self._type = type.GetCanonicalType()
        self.name: str = self._type.GetName() or ""
        self.size: int = self._type.GetByteSize()
        is_integer = self._type.GetTypeFlags() & lldb.eTypeIsInteger
        self.category = CATEGORIES.get(
            self._type.GetTypeClass(), Category.INTEGER if is_integer else Category.OTHER
        )

    def members(self) -> list[Member]:
        named = [("", base) for base in self._type.bases]
        named += [(field.GetName() or "", field) for field in self._type.fields if not field.IsBitfield()]
        return [
            Member(name, part.GetOffsetInBytes(), LldbType(self._target, part.GetType()))
            for name, part in named
        ]

    def element(self) -> Type:
        return LldbType(self._target, self._type.GetArrayElementType())

    def format_at(self, address: int) -> str:
        value = self._target.CreateValueFromAddress(
            "it", lldb.SBAddress(address, self._target), self._declared
        )
        before, separator, after = str(value).rstrip().partition(" it = ")
        return after if separator else before


class LldbValue:
    def __init__(self, value: Any) -> None:
        value = value.GetNonSyntheticValue()
        self._value = (
            value.Dereference().GetNonSyntheticValue() if value.GetType().IsReferenceType() else value
        )

    def type(self) -> Type:
        return LldbType(self._value.GetTarget(), self._value.GetType())

    def address(self) -> int | None:
        address: int = self._value.GetLoadAddress()
        return None if address == lldb.LLDB_INVALID_ADDRESS or self._value.GetError().Fail() else address

    def integer(self) -> int | None:
        error = lldb.SBError()
        integer: int = self._value.GetValueAsUnsigned(error)
        return None if error.Fail() else integer

    def members(self) -> list[Value]:
        return [LldbValue(member) for member in self._value if member.IsValid()]


class LldbCall:
    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def stack_pointer(self) -> int:
        return int(self._frame.GetSP())

    def is_inlined(self) -> bool:
        return bool(self._frame.IsInlined())

    def place(self) -> str:
        line = self._frame.GetLineEntry()
        return (
            f"{line.GetFileSpec().GetFilename()}:{line.GetLine()}"
            if line.IsValid() and line.GetLine()
            else ""
        )

    def variables(self, name: str | None = None) -> list[Value]:
        # A function that has left by a tail call is only in the backtrace as a guess.
        block = self._frame.GetBlock() if not self._frame.IsArtificial() else None
        values: list[Value] = []
        while block is not None and block.IsValid():
            own = block.GetVariables(self._frame, True, True, False, lldb.eNoDynamicValues)
            values += [LldbValue(value) for value in own if name in (None, value.GetName())]
            block = None if block.IsInlined() else block.GetParent()
        return values

    def register(self, name: str) -> int | None:
        return LldbValue(self._frame.FindRegister(name)).integer()


class Lldb:
    def __init__(self, debugger: Any, context: Any) -> None:
        self._debugger = debugger
        self._context = context
        self._target = context.GetTarget()
        self._process = context.GetProcess()
        if not self._process.IsValid() or not self._process.GetNumThreads():
            raise Failure("there is no stopped process and no core file")
        self.word_size: int = self._target.GetAddressByteSize()

    def read(self, address: int, size: int) -> bytes | None:
        data = self._process.ReadMemory(address, size, lldb.SBError()) if size > 0 and address >= 0 else None
        return data if data is not None and len(data) == size else None

    def writable_regions(self) -> list[range]:
        regions, region, writable = self._process.GetMemoryRegions(), lldb.SBMemoryRegionInfo(), []
        for index in range(regions.GetSize()):
            is_known = regions.GetMemoryRegionAtIndex(index, region)
            if is_known and region.IsWritable() and not DEVICE.match(region.GetName() or ""):
                writable.append(range(region.GetRegionBase(), region.GetRegionEnd()))
        return writable

    def images(self) -> list[Image]:
        images = []
        for module in self._target.module_iter():
            address = module.FindSection(".text").GetLoadAddress(self._target)
            paths = {module.GetFileSpec().fullpath, module.GetSymbolFileSpec().fullpath}
            images += [
                Image(path, address) for path in paths if path and address != lldb.LLDB_INVALID_ADDRESS
            ]
        return images

    def function_at(self, address: int) -> Function | None:
        start = self._target.ResolveLoadAddress(address)
        function = start.GetFunction()
        if not function.IsValid():
            return None
        variables = function.GetBlock().GetVariables(self._target, False, True, False)
        own = {value.GetName(): value for value in variables if (value.GetName() or "").startswith("__coro_")}
        # The line table may start in a function that is inlined.
        file = (
            own["__coro_frame"].GetDeclaration().GetFileSpec().GetFilename() if "__coro_frame" in own else ""
        )
        types: dict[str, Type] = {
            name: LldbType(self._target, value.GetType()) for name, value in own.items()
        }
        return Function(function.GetName() or "", file or "", types, {})

    def threads(self) -> Iterator[Thread]:
        return (
            Thread(thread.GetIndexID(), [LldbCall(frame) for frame in thread]) for thread in self._process
        )

    def selection(self) -> tuple[int, int]:
        return self._context.GetThread().GetIndexID(), self._context.GetFrame().GetFrameID()

    def evaluate(self, expression: str) -> Value:
        # The result of an expression is a copy, which has no address in the program.
        frame = self._context.GetFrame()
        value = frame.GetValueForVariablePath(expression)
        if not value.IsValid() or value.GetError().Fail():
            options = lldb.SBExpressionOptions()
            options.SetLanguage(lldb.eLanguageTypeC_plus_plus)
            options.SetSuppressPersistentResult(True)
            value = frame.EvaluateExpression(expression, options)
        if value.GetError().Fail():
            raise Failure((value.GetError().GetCString() or "the expression has no value").strip())
        return LldbValue(value)

    def backtrace(self, arguments: str) -> str:
        result = lldb.SBCommandReturnObject()
        self._debugger.GetCommandInterpreter().HandleCommand(f"bt {arguments}".strip(), self._context, result)
        if not result.Succeeded():
            raise Failure(result.GetError().strip())
        return str(result.GetOutput())

    def tell_progress(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)

    def check_interrupt(self) -> None:
        if self._debugger.InterruptRequested():
            raise KeyboardInterrupt


def subcommand(command: commands.Command) -> type:
    """lldb wants a class for each."""
    summary, _, details = (inspect.getdoc(command) or "").partition("\n")

    class Subcommand:
        def __init__(self, debugger: Any, session: object) -> None:
            pass

        def __call__(self, debugger: Any, arguments: str, context: Any, result: Any) -> None:
            try:
                result.AppendMessage(commands.run(command, Lldb(debugger, context), arguments).rstrip("\n"))
            except (Exception, KeyboardInterrupt) as error:  # noqa: BLE001 (the user is to see no traceback)
                result.SetError(commands.explain(error))

        def get_short_help(self) -> str:
            return summary

        def get_long_help(self) -> str:
            return details

    return Subcommand


def register(debugger: Any, script: str) -> None:
    """lldb looks for the classes in `script`, the module that it has imported."""
    debugger.HandleCommand(f'command container add --overwrite --help "{commands.SUMMARY}" coro')
    for name, command in commands.COMMANDS.items():
        setattr(sys.modules[script], f"coro_{name}", subcommand(command))
        debugger.HandleCommand(f"command script add --overwrite --class {script}.coro_{name} coro {name}")
