"""Python's CSV reader, for cells of any length that a row may have.

The `csv` module refuses a cell of over 128 KiB, and its limit is one setting for the whole process, which is the host's
to choose. Each copy of the extension module behind `csv` has a limit of its own (PEP 489), so this loads another copy.
"""

from importlib.util import find_spec, module_from_spec
from typing import Any

LONGEST_ROW = 2**25


def _separate_csv_module() -> Any:
    spec: Any = find_spec("_csv")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(LONGEST_ROW)
    return module


_module = _separate_csv_module()
reader = _module.reader
Error = _module.Error
