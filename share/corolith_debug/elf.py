"""Finds the parts of coroutines among the symbols of ELF files.

gdb can list symbols only by expanding debug information, which takes minutes in a large program.
"""

from __future__ import annotations

import mmap
import re
import struct
from typing import NamedTuple

from .debugger import Image

# A link may add a number or a hash to the name of a local function.
PART = re.compile(rb"\.(destroy|cleanup|resume)(?:\.(\d+))?(?:\.[\w.]*)?\0|__corolith_trampoline_\w+\0")
SYMBOL_TABLE = 2
FUNCTION = 2


class Layout(NamedTuple):
    file_header: str
    """The offset of the section headers, their size, their count and the section with their names."""
    section: str
    symbol: str
    """Its name, and then its type and its address in some order."""
    type_comes_first: bool


LAYOUTS = {
    b"\x7fELF\x01\x01": Layout("<32xI10xHHH", "<II4xIIII", "<II4xB3x", type_comes_first=False),
    b"\x7fELF\x02\x01": Layout("<40xQ10xHHH", "<II8xQQQI", "<IB3xQ8x", type_comes_first=True),
}


class Section(NamedTuple):
    name: int
    type: int
    address: int
    offset: int
    size: int
    link: int


class Symbols:
    def __init__(self, images: list[Image]) -> None:
        self.destroyers: set[int] = set()
        """What the second word of a header may hold."""
        self.cleanups: set[int] = set()
        """Those of them that only embedded frames hold."""
        self.resumers: dict[int, int | None] = {}
        """What the first word of a sleeper holds, and the suspend that it is for, if only for one."""
        self.constants: list[range] = []
        """Where the compiler keeps the two words that it stores at once."""
        for image in images:
            try:
                with open(image.path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
                    self._add(data, image.text_address)
            except (OSError, ValueError, IndexError, struct.error):
                # The kernel's own library is no file. Another may be missing or cut short.
                continue

    def _add(self, data: mmap.mmap, text_address: int) -> None:
        layout = LAYOUTS.get(data[:6])
        if layout is None:
            return
        start, size, count, names_index = struct.unpack_from(layout.file_header, data)
        sections = [
            Section(*struct.unpack_from(layout.section, data, start + size * i)) for i in range(count)
        ]

        def contents(section: Section) -> bytes:
            return data[section.offset : section.offset + section.size]

        titles = contents(sections[names_index])
        by_title = {titles[section.name : titles.index(0, section.name)]: section for section in sections}
        if b".text" not in by_title:
            return
        shift = text_address - by_title[b".text"].address
        constants = by_title.get(b".data.rel.ro")
        if constants is not None:
            self.constants.append(
                range(shift + constants.address, shift + constants.address + constants.size)
            )
        for table in sections:
            if table.type == SYMBOL_TABLE:
                self._add_table(layout, contents(table), contents(sections[table.link]), shift)

    def _add_table(self, layout: Layout, table: bytes, names: bytes, shift: int) -> None:
        parts = {part.end() - 1: part for part in PART.finditer(names)}
        if not parts:
            return
        for name, first, second in struct.iter_unpack(layout.symbol, table):
            info, address = (first, second) if layout.type_comes_first else (second, first)
            part = parts.get(names.find(0, name)) if info & 0xF == FUNCTION and address else None
            if part is None:
                continue
            # The trampoline stands in a header for the resume function of any coroutine.
            if part[1] in (b"resume", None):
                self.resumers[shift + address] = int(part[2]) if part[2] else None
            else:
                self.destroyers.add(shift + address)
            if part[1] == b"cleanup":
                self.cleanups.add(shift + address)
