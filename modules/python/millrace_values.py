"""JSON values as scripts hold them: copied on assignment, with attribute access to objects."""

import json
from binascii import b2a_base64
from collections.abc import Collection, Iterable, Mapping
from math import isfinite
from typing import Any, SupportsIndex

RESERVED = frozenset(("id", "run_id", "___children", "___dropped", "___skipped"))
MISSING: Any = object()
SIMPLE = frozenset((str, int, bool, type(None)))

parse = json.JSONDecoder().decode
quote = json.encoder.encode_basestring


class Object(dict[str, Any]):
    """A member hides the method of its name."""

    __slots__ = ()

    def __getattribute__(self, name: str) -> Any:
        return self[name] if name in self else dict.__getattribute__(self, name)

    def __setitem__(self, name: str, value: Any) -> None:
        dict.__setitem__(self, _key(name), stored(value))

    def __delitem__(self, name: str) -> None:
        dict.pop(self, name, None)

    __setattr__ = __setitem__
    __delattr__ = __delitem__

    def update(self, *others: Any, **members: Any) -> None:
        dict.update(self, stored(dict(*others, **members)))

    def setdefault(self, name: str, default: Any = None) -> Any:
        if name not in self:
            self[name] = default
        return self[name]


class Array(list[Any]):
    __slots__ = ()

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, stored(list(value) if isinstance(index, slice) else value))

    def append(self, value: Any) -> None:
        super().append(stored(value))

    def insert(self, index: SupportsIndex, value: Any) -> None:
        super().insert(index, stored(value))

    def extend(self, values: Iterable[Any]) -> None:
        super().extend(stored(list(values)))


def _key(name: Any) -> str:
    return name if type(name) is str else str(plain(name))


def _convert(value: Any) -> Any:
    """One step from some other type towards JSON's."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, (bytes, bytearray, memoryview)):
        return b2a_base64(value, newline=False).decode()
    if isinstance(value, Mapping):
        return {name: value[name] for name in value}
    if isinstance(value, Iterable) and not hasattr(value, "tolist"):
        return list(value)
    # NumPy's values, dates and times, then subclasses of int and float, and decimals.
    for method in ("tolist", "isoformat", "__index__", "__float__"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"a field cannot hold a value of type {type(value).__name__}")


def plain(value: Any) -> Any:
    """A copy of JSON's own types. Numbers that JSON lacks become their names."""
    kind = type(value)
    if kind in SIMPLE:
        return value
    if kind is float:
        return value if isfinite(value) else json.dumps(value)
    if kind is dict or kind is Object:
        return {_key(name): plain(member) for name, member in dict.items(value)}
    if kind is list or kind is Array:
        return [plain(item) for item in value]
    return plain(_convert(value))


def live(value: Any) -> Any:
    """A parsed value as a script sees it."""
    if type(value) is dict:
        return Object({name: live(member) for name, member in value.items()})
    return Array(map(live, value)) if type(value) is list else value


def stored(value: Any) -> Any:
    """What an assignment stores: a live copy, in which whole numbers are integers."""
    kind = type(value)
    if kind in SIMPLE:
        return value
    if kind is float:
        return int(value) if value.is_integer() and abs(value) < 2**63 else value
    if kind is dict or kind is Object:
        return Object({_key(name): stored(member) for name, member in dict.items(value)})
    if kind is list or kind is Array:
        return Array(map(stored, value))
    return stored(_convert(value))


_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def dump(value: Any) -> str:
    if type(value) is str:
        return quote(value)
    return str(value) if type(value) is int else _encode(plain(value))


def edits(removed: Collection[str], members: list[str]) -> str:
    """A document's line of a reply. Each member is a name and a value, as JSON writes them."""
    if removed:
        return f"[[{','.join(map(quote, removed))}],{{{','.join(members)}}}]"
    return f"[[],{{{','.join(members)}}}]" if members else ""
