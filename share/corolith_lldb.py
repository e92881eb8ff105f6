"""Adds the `coro` commands to lldb. Load it with `command script import corolith_lldb.py`, and see `help coro`."""

import os
import sys
from typing import Any


def __lldb_init_module(debugger: Any, _session: object) -> None:
    sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))
    try:
        from corolith_debug import lldb_adapter
    except ModuleNotFoundError as error:
        print(f"{error}: keep corolith_lldb.py beside the directory corolith_debug", file=sys.stderr)
    else:
        lldb_adapter.register(debugger, __name__)
    finally:
        del sys.path[0]
