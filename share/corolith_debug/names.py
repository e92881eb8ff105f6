"""Makes the names of functions fit for a list."""

from __future__ import annotations

import re

LONGEST_NAME = 80
PART_SUFFIX = re.compile(r" \[clone [^]]*\]| \(\.[\w.]+\)$|\.(destroy|cleanup)[\w.]*$")
MANGLED_START = re.compile(r"_ZZ*N?[rVKRO]*")
# The brackets and spaces in the longer ones mean nothing.
TOKEN = re.compile(r"operator(?:<=>|<<?|>>?|->|\(\)| )|\(anonymous namespace\)|\(\)|.")


def coroutine_name(part: str) -> str:
    """The name of one of its parts, less the suffix, and the result type that a template's has."""
    tokens = TOKEN.findall(PART_SUFFIX.sub("", part))
    start = depth = 0
    for index, token in enumerate(tokens):
        if depth == 0 and token in ("(", "()"):
            break
        depth += (token == "<") - (token == ">")
        if depth == 0 and token == " ":
            start = index + 1
    return "".join(tokens[start:])


def outline(symbol: str) -> str:
    """The scopes and the name in a symbol that the debugger is too old to demangle."""
    start = MANGLED_START.match(symbol)
    names, rest = [], symbol[start.end() :] if start else ""
    while length := re.match(r"L?(\d+)", rest):
        end = length.end() + int(length[1])
        names.append(rest[length.end() : end].replace("_GLOBAL__N_1", "(anonymous namespace)"))
        rest = rest[end:]
    if not names:
        return symbol
    return "::".join(names) + "<...>" * rest.startswith("I") + "(...)" + "::..." * symbol.startswith("_ZZ")


def abbreviate(name: str) -> str:
    """Leaves the template arguments out of a long name, and then the parameters."""
    name = outline(name)
    for opening, closing in ("<>", "()"):
        if len(name) <= LONGEST_NAME:
            break
        kept, depth = "", 0
        for token in TOKEN.findall(name):
            depth -= token == closing and depth > 0
            if depth == 0:
                kept += token + "..." * (token == opening)
            depth += token == opening
        name = kept
    return name
