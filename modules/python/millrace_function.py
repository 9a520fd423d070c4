"""ExternalPython: calls a function, and reports only the fields that it changed."""

import marshal
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

from millrace_values import MISSING, RESERVED, dump, edits, parse, quote


def is_same_structure(a: Any, b: Any) -> bool:
    """Stricter than ==, to which 1, 1.0 and True are one. Version 2 ignores sharing."""
    try:
        return marshal.dumps(a, 2) == marshal.dumps(b, 2)
    except ValueError:
        return False


def differences(line: str, before: dict[str, Any], after: Mapping[Any, Any]) -> str:
    changed = []
    pristine = None  # The function may have edited the lists and dicts of `before`.
    for name, value in after.items():
        old = before.get(name, MISSING)
        kind = type(value)
        if kind is not type(old):
            is_same = False
        elif kind is list or kind is dict:
            pristine = pristine or parse(line)
            is_same = is_same_structure(value, pristine[name])
        else:
            is_same = value == old
        if not is_same and name not in RESERVED:
            changed.append(f"{quote(str(name))}:{dump(value)}")
    return edits(before.keys() - after.keys() - RESERVED, changed)


def function_handler(module: ModuleType, name: str) -> Callable[[str], str]:
    def handle(line: str) -> str:
        function = getattr(module, name, None)
        if not callable(function):
            raise NameError(f"it has no function named '{name}'")
        before = parse(line)
        result = function(before.copy())
        if type(result) is not dict:
            if result is None or (isinstance(result, str) and not result):
                return ""
            if isinstance(result, str):
                result = parse(result)
            if not isinstance(result, Mapping):
                kind = type(result).__name__
                raise TypeError(f"{name} must return a dict, JSON of one or None, not {kind}")
        return differences(line, before, result)

    return handle
