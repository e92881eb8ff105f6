"""What the commands ask of a debugger."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple, Protocol

# The files whose mappings are left alone, since reading from a device may have effects.
DEVICE = re.compile(r"/dev/(?!zero|shm/|hugepages/)")


class Failure(Exception):
    """Its text is for the user."""


class Category(Enum):
    POINTER = auto()
    REFERENCE = auto()
    INTEGER = auto()
    STRUCT = auto()
    UNION = auto()
    ARRAY = auto()
    OTHER = auto()


class Member(NamedTuple):
    name: str
    offset: int
    type: Type


class Type(Protocol):
    """A type of the program, behind its typedefs."""

    name: str
    size: int
    category: Category

    def members(self) -> list[Member]:
        """The base classes and the fields that take bytes."""

    def element(self) -> Type:
        """Of an array."""

    def format_at(self, address: int) -> str:
        """The object there, as the debugger prints it."""


class Value(Protocol):
    """Never a reference, but what that refers to."""

    def type(self) -> Type: ...

    def address(self) -> int | None:
        """None unless it is in memory."""

    def integer(self) -> int | None:
        """Of a pointer or an integer. None if it is optimised out."""

    def members(self) -> list[Value]: ...


class Function(NamedTuple):
    name: str
    file: str
    variables: dict[str, Type]
    label_lines: dict[str, int]


class Call(Protocol):
    """One level of a native backtrace."""

    def stack_pointer(self) -> int: ...

    def is_inlined(self) -> bool: ...

    def place(self) -> str:
        """`file:line`, or nothing."""

    def variables(self, name: str | None = None) -> list[Value]:
        """All that are in scope, or those of this name."""

    def register(self, name: str) -> int | None: ...


class Thread(NamedTuple):
    number: int
    calls: list[Call]
    """The innermost first."""


class Image(NamedTuple):
    """A file with symbols of the program."""

    path: str
    text_address: int
    """Where its section `.text` is loaded."""


class Debugger(Protocol):
    """A stopped process or a core file. An instance serves one command."""

    word_size: int

    def read(self, address: int, size: int) -> bytes | None:
        """None unless all of it can be read."""

    def writable_regions(self) -> list[range]: ...

    def images(self) -> list[Image]: ...

    def function_at(self, address: int) -> Function | None:
        """The one that starts there, if it has debug information."""

    def threads(self) -> Iterator[Thread]: ...

    def selection(self) -> tuple[int, int]:
        """The number of the selected thread, and the level of its selected call."""

    def evaluate(self, expression: str) -> Value: ...

    def backtrace(self, arguments: str) -> str: ...

    def tell_progress(self, text: str) -> None:
        """Shows it at once, apart from the command's output."""

    def check_interrupt(self) -> None:
        """Raises `KeyboardInterrupt` if the user has asked for that."""
