"""EmbeddedPython's `rawDoc`: a document with the methods of Lucille's."""

import re
from collections.abc import Callable
from enum import Enum
from typing import Any

from millrace_coerce import READERS
from millrace_values import (
    MISSING,
    RESERVED,
    Array,
    Object,
    dump,
    edits,
    live,
    parse,
    quote,
    stored,
)


class UpdateMode(Enum):
    OVERWRITE = "overwrite"
    APPEND = "append"
    SKIP = "skip"


class JavaList(list[Any]):
    """Scripts written for Lucille call Java's methods on the lists they are given."""

    size = list.__len__
    get = list.__getitem__
    contains = list.__contains__

    def isEmpty(self) -> bool:
        return not self


def _check_name(name: str) -> None:
    if not isinstance(name, str):
        raise TypeError(f"a field name must be text, not {name!r}")
    if not name:
        raise ValueError("a field name cannot be empty")
    if name in RESERVED:
        raise ValueError(f"field '{name}' is reserved and cannot be changed")


def _steps(path: str) -> list[Any]:
    """The keys and indexes of `a.b[2].c`."""
    if not re.fullmatch(r"\.*[^\s.[\]]([^\s[\]]|\[[0-9]+\])*", path):
        raise ValueError(f"path '{path}' is not of the form a.b[2].c")
    return [key or int(index) for key, index in re.findall(r"([^.[\]]+)|\[(\d+)\]", path)]


def _follow(path: str, container: Any, step: Any) -> Any:
    if type(container) is Array:
        if isinstance(step, str):
            raise TypeError(f"path '{path}': key '{step}' is applied to a list")
        return container[step] if step < len(container) else MISSING
    return dict.get(container, step, MISSING) if type(container) is Object else MISSING


def _with_path(path: str, container: Any, steps: list[Any], value: Any) -> Any:
    """The container, made if it is missing, once it holds the value."""
    if not steps:
        return value
    step = steps[0]
    kind: Any = Object if isinstance(step, str) else Array
    container = kind() if container is MISSING else container
    if type(container) is not kind:
        raise TypeError(f"path '{path}': {step!r} is applied to {dump(container)[:40]}")
    if kind is Array and step > len(container):
        raise IndexError(f"path '{path}': index {step} is past the end of the list")
    member = _with_path(path, _follow(path, container, step), steps[1:], value)
    if kind is Object:
        dict.__setitem__(container, step, member)
    else:
        list.__setitem__(container, slice(step, step + 1), [member])
    return container


class Document:
    __slots__ = ("_values", "_json", "_changed", "_removed")

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values  # Every field in order. One not yet decoded is a tuple of its JSON.
        self._json: dict[str, str] = {}  # Of those that were decoded, and have not been set since.
        self._changed: dict[str, None] = {}
        self._removed: list[str] = []

    def _get(self, name: str, default: Any = MISSING) -> Any:
        value = self._values.get(name, default)
        if type(value) is tuple:
            text = self._json[name] = value[0]
            value = self._values[name] = live(parse(text))
        return value

    def _put(self, name: str, value: Any) -> None:
        if self._json:
            self._json.pop(name, None)
        self._values[name] = value
        self._changed[name] = None

    def _erase(self, name: str) -> None:
        if self._values.pop(name, MISSING) is not MISSING:
            self._json.pop(name, None)
            self._changed.pop(name, None)
            self._removed.append(name)

    def _edits(self) -> str:
        values, json = self._values, self._json
        members = []
        for name in self._changed:
            members.append(f"{quote(name)}:{json.get(name) or dump(values[name])}")  # noqa: PERF401
        for name, old in json.items():
            if type(values[name]) in (Object, Array):
                new = dump(values[name])
                if new != old and new != dump(parse(old)):
                    _check_name(name)
                    members.append(f"{quote(name)}:{new}")  # Of two with a name, the last counts.
        return edits(self._removed, members)

    def __repr__(self) -> str:
        return dump({name: self._get(name) for name in self._values})

    def getId(self) -> Any:
        return self._get("id")

    def getRunId(self) -> Any:
        return self._get("run_id", None)

    def has(self, name: str) -> bool:
        return name in self._values

    def hasNonNull(self, name: str) -> bool:
        return self._get(name, None) is not None

    def isMultiValued(self, name: str) -> bool:
        return type(self._get(name)) is Array

    def length(self, name: str) -> int:
        return len(self.getJsonList(name) or ())

    def getFieldNames(self) -> JavaList:
        return JavaList(self._values)

    def getJson(self, name: str) -> Any:
        return self._get(name, None)

    def getJsonList(self, name: str) -> Any:
        value = self._get(name)
        return None if value is MISSING else JavaList(value if type(value) is Array else [value])

    def setField(self, name: str, value: Any) -> None:
        _check_name(name)
        self._put(name, stored(value))

    def addToField(self, name: str, value: Any) -> None:
        _check_name(name)
        values = self._get(name)
        if type(values) is not Array:
            values = Array(() if values is MISSING else [values])
        values.append(value)
        self._put(name, values)

    def setOrAdd(self, name: str, value: Any) -> None:
        (self.addToField if self.has(name) else self.setField)(name, value)

    def update(self, name: str, mode: UpdateMode, *values: Any) -> None:
        _check_name(name)
        mode = UpdateMode(mode)
        if mode is UpdateMode.SKIP and self.has(name):
            return
        for index, value in enumerate(values):
            replaces = index == 0 and mode is UpdateMode.OVERWRITE
            (self.setField if replaces else self.setOrAdd)(name, value)

    def removeField(self, name: str) -> None:
        _check_name(name)
        self._erase(name)

    def renameField(self, old: str, new: str, mode: UpdateMode) -> None:
        _check_name(old)
        _check_name(new)
        mode = UpdateMode(mode)
        if not self.has(old):
            return
        value, text = self._get(old), self._json.get(old)
        self._erase(old)
        if mode is UpdateMode.OVERWRITE or not self.has(new):
            self._put(new, value)
            if text:
                self._json[new] = text
        elif mode is UpdateMode.APPEND:
            added = value if type(value) is Array else [value]
            self._put(new, Array(self.getJsonList(new) + added))

    def _find(self, path: str, steps: list[Any]) -> Any:
        value = self._get(steps[0])
        for step in steps[1:]:
            value = _follow(path, value, step)
        return value

    def getNestedJson(self, path: str) -> Any:
        value = self._find(path, _steps(path))
        return None if value is MISSING else value

    def setNestedJson(self, path: str, value: Any) -> None:
        name, *steps = _steps(path)
        _check_name(name)
        self._put(name, _with_path(path, self._get(name), steps, stored(value)))

    def removeNestedJson(self, path: str) -> None:
        steps = _steps(path)
        _check_name(steps[0])
        if len(steps) == 1:
            self._erase(steps[0])
        elif self._find(path, steps) is not MISSING:
            del self._find(path, steps[:-1])[steps[-1]]

    def _mark(self, name: str, is_set: bool) -> None:
        if is_set:
            self._put(name, True)
        else:  # A marked document never reaches a script, so there is nothing to remove.
            for table in (self._json, self._values, self._changed):
                table.pop(name, None)

    def setDropped(self, is_dropped: bool) -> None:
        self._mark("___dropped", is_dropped)

    def isDropped(self) -> bool:
        return self.has("___dropped")

    def setSkipped(self, is_skipped: bool) -> None:
        self._mark("___skipped", is_skipped)

    def isSkipped(self) -> bool:
        return self.has("___skipped")

    def hasChildren(self) -> bool:
        return bool(self._get("___children", None))

    def getChildren(self) -> JavaList:
        """Copies: changing one does not change the document."""
        return JavaList(
            Document({name: (dump(value),) for name, value in dict.items(child)})
            for child in self._get("___children", None) or ()
        )

    def removeChildren(self) -> None:
        self._erase("___children")


def _add_readers(kind: str, read: Callable[[Any], Any]) -> None:
    """getString and getStringList, and their like."""

    def first(self: Document, name: str) -> Any:
        value = self._get(name, None)
        if type(value) is Array:
            value = value[0] if value else None
        return None if value is None else read(value)

    def every(self: Document, name: str) -> Any:
        values = self.getJsonList(name)
        return values and JavaList(None if value is None else read(value) for value in values)

    setattr(Document, f"get{kind}", first)
    setattr(Document, f"get{kind}List", every)


for _kind, _read in READERS.items():
    _add_readers(_kind, _read)
