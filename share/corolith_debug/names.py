"""Makes the names of functions fit for a list."""

from __future__ import annotations

import re

LONGEST_NAME = 80
PART_SUFFIX = re.compile(r" \[clone [^]]*\]| \(\.[\w.]+\)$|\.(destroy|cleanup)[\w.]*$")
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


def abbreviate(name: str) -> str:
    """Leaves the template arguments out of a long name, and then the parameters."""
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
