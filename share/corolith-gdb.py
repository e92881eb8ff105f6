"""Adds the `coro` commands to gdb. Load it with `source corolith-gdb.py`, and see `help coro`."""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))
try:
    from corolith_debug import gdb_adapter
except ModuleNotFoundError as error:
    print(f"{error}: keep corolith-gdb.py beside the directory corolith_debug", file=sys.stderr)
else:
    gdb_adapter.register()
finally:
    del sys.path[0]
