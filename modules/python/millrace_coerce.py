"""Reading a value as another type, by the rules of src/document/coerce.c."""

import binascii
import re
import struct
from collections.abc import Callable
from math import isfinite, isnan
from typing import Any

_SPACES = "".join(map(chr, range(ord(" ") + 1)))
_NUMBER = r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|Infinity|NaN)"
_BASE64 = r"([A-Za-z0-9+/]{4}|\s)*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?\s*"


def _format_double(number: float) -> str:
    if not isfinite(number):
        return repr(number).replace("inf", "Infinity").replace("nan", "NaN")
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    shortest = repr(abs(number)).partition("e")[0].replace(".", "").strip("0")
    digits, _, exponent = f"{number:.{max(len(shortest) - 1, 0)}e}".partition("e")
    return f"{digits if '.' in digits else digits + '.0'}E{int(exponent)}"


def as_string(value: Any) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return _format_double(value)
    return str(value) if isinstance(value, (str, int)) else ""


def as_double(value: Any) -> float:
    if isinstance(value, str):
        text = value.strip(_SPACES)
        return float(text) if re.fullmatch(_NUMBER, text) else 0.0
    return float(value) if isinstance(value, (int, float)) else 0.0


def _as_integer(value: Any, bits: int) -> int:
    """An integer wraps around; any other number saturates."""
    half: int = 1 << (bits - 1)
    if isinstance(value, int):
        return (value + half) % (2 * half) - half
    is_digits = isinstance(value, str) and re.fullmatch("[+-]?[0-9]{1,19}", value.strip(_SPACES))
    number = int(value.strip(_SPACES)) if is_digits else as_double(value)
    return 0 if isnan(number) else int(max(-half, min(half - 1, number)))


def as_float(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, (int, float)):
        return 0.0
    return float(struct.unpack("f", struct.pack("f", value))[0])


def as_boolean(value: Any) -> bool:
    if isinstance(value, str):
        return value.strip(_SPACES) == "true"
    return isinstance(value, int) and value != 0


def as_bytes(value: Any) -> Any:
    is_valid = isinstance(value, str) and re.fullmatch(_BASE64, value, re.ASCII)
    return binascii.a2b_base64(value) if is_valid else None


READERS: dict[str, Callable[[Any], Any]] = {
    "String": as_string,
    "Int": lambda value: _as_integer(value, 32),
    "Long": lambda value: _as_integer(value, 64),
    "Double": as_double,
    "Float": as_float,
    "Boolean": as_boolean,
    "Bytes": as_bytes,
}
