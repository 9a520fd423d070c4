"""EmbeddedPython: runs a script with `doc`, `rawDoc` and `java` among its globals."""

import sys
from collections.abc import Callable, Iterator, MutableMapping
from types import CodeType, ModuleType
from typing import Any

from millrace_document import Document, UpdateMode
from millrace_values import MISSING, RESERVED, SIMPLE

UPDATE_MODE = "com.kmwllc.lucille.core.UpdateMode"
METHODS = frozenset(name for name in dir(Document) if name[0] != "_") - {"length"}


class View(MutableMapping[str, Any]):
    """`doc`: fields as attributes and as items. A field hides the method of its name."""

    __slots__ = ("_document",)

    def __getattribute__(self, name: str) -> Any:
        document = document_of(self)
        value = document._values.get(name, MISSING)
        if value is not MISSING:
            return document._get(name) if type(value) is tuple else value
        if name in METHODS:
            return getattr(document, name)
        if hasattr(View, name):
            return object.__getattribute__(self, name)
        raise AttributeError(f"the document has no field '{name}'")

    def __getitem__(self, name: str) -> Any:
        value = document_of(self)._get(name)
        if value is MISSING:
            raise KeyError(name)
        return value

    def __setitem__(self, name: str, value: Any) -> None:
        if type(value) in SIMPLE and type(name) is str and name and name not in RESERVED:
            document_of(self)._put(name, value)  # The usual case, in fewer calls.
        else:
            document_of(self).setField(name, value)

    def __delitem__(self, name: str) -> None:
        if name not in RESERVED:
            document_of(self)._erase(name)

    __setattr__ = __setitem__
    __delattr__ = __delitem__

    def __contains__(self, name: object) -> bool:
        return name in document_of(self)._values

    def __iter__(self) -> Iterator[str]:
        return iter(document_of(self).getFieldNames())

    def __len__(self) -> int:
        return len(document_of(self)._values)

    def __repr__(self) -> str:
        return repr(document_of(self))

    def __dir__(self) -> list[str]:
        return list(self)

    def setdefault(self, name: str, default: Any = None) -> Any:
        """Returns the stored copy, so that `doc.setdefault("a", []).append(1)` counts."""
        if name not in self:
            self[name] = default
        return self[name]


# The slot itself, which __getattribute__ and __setattr__ would take for a field.
document_of: Callable[[View], Document] = vars(View)["_document"].__get__
set_document: Callable[[View, Document], None] = vars(View)["_document"].__set__


def java_type(name: str) -> type[UpdateMode]:
    if name != UPDATE_MODE:
        raise KeyError(f"there is no Java here: java.type supplies only {UPDATE_MODE}, not {name}")
    return UpdateMode


def script_handler(code: CodeType, scope: dict[str, Any]) -> Callable[[dict[str, Any]], str]:
    java = scope["java"] = sys.modules["java"] = ModuleType("java")
    vars(java)["type"] = java_type

    def handle(fields: dict[str, Any]) -> str:
        document = Document(fields)
        view = View()
        set_document(view, document)
        scope["doc"] = view
        scope["rawDoc"] = document
        exec(code, scope)
        return document._edits()

    return handle
