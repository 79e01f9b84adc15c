"""JSON into typed params, or a refusal that names the field."""

import functools
import re
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from salience_protocol.errors import BadParams
from salience_protocol.values import from_wire

T = TypeVar("T", bound=msgspec.Struct)
Tidy = Callable[[Any, str], Any]

_PLAIN_WORDS = {"`str`": "a string", "`int`": "a whole number", "`float`": "a number", "`array`": "a list"}


def convert(value: object, kind: type[T]) -> T:
    tidy = _tidier_of(kind)
    try:
        return msgspec.convert(tidy(value, "") if tidy else value, kind, dec_hook=from_wire)
    except msgspec.ValidationError as error:
        raise BadParams(_reworded(str(error), kind)) from None


def _reworded(complaint: str, kind: type[msgspec.Struct]) -> str:
    fault, _, place = complaint.rpartition(" - at `") if complaint.endswith("`") else ("", "", "")
    fault, place = (fault, place.strip("$.`")) if fault else (complaint, "")
    if named := re.fullmatch(r"Object (missing required|contains unknown) field `(.*)`", fault, re.DOTALL):
        field = f"{place}.{named[2][:100]}".lstrip(".")
        if named[1] == "missing required":
            return f"{field}: is required"
        known = "" if place else f" ({', '.join(kind.__struct_fields__)})"
        return f"{field}: is not a known name{known}; check its spelling"
    fault = fault.replace(" | null", "")
    for term, plain in _PLAIN_WORDS.items():
        fault = fault.replace(term, plain)
    return f"{place}: {fault[0].lower()}{fault[1:200]}" if place else fault


@functools.cache
def _tidier_of(kind: type[msgspec.Struct]) -> Tidy | None:
    return _tidier(inspect.type_info(kind))


def _tidier(kind: inspect.Type) -> Tidy | None:
    """What the contract asks and msgspec lacks: null for a default, 5.0 for 5, and lengths in bytes."""
    match kind:
        case inspect.Metadata():
            return _tidier(kind.type)
        case inspect.UnionType():
            return next(filter(None, map(_tidier, kind.types)), None)
        case inspect.IntType():
            return lambda value, _: int(value) if isinstance(value, float) and value.is_integer() else value
        case inspect.StrType(max_length=int(limit)):
            return functools.partial(_within_bytes, limit)
        case inspect.ListType() if tidy := _tidier(kind.item_type):
            return functools.partial(_tidy_list, tidy)
        case inspect.StructType():
            optional = {field.name for field in kind.fields if not field.required}
            return functools.partial(_tidy_object, {f.name: _tidier(f.type) for f in kind.fields}, optional)
    return None


def _within_bytes(limit: int, value: Any, place: str) -> Any:
    if isinstance(value, str) and len(value) * 4 > limit and (size := len(value.encode())) > limit:
        raise BadParams(f"{place}: is {size:,} bytes, over the limit of {limit:,}; shorten or split it")
    return value


def _tidy_list(tidy: Tidy, value: Any, place: str) -> Any:
    if not isinstance(value, list | tuple):
        return value
    return [tidy(item, f"{place}[{index}]") for index, item in enumerate(value)]


def _tidy_object(tidiers: dict[str, Tidy | None], optional: set[str], value: Any, place: str) -> Any:
    if not isinstance(value, dict):
        return value
    return {
        name: tidy(item, f"{place}.{name}" if place else name) if (tidy := tidiers.get(name)) else item
        for name, item in value.items()
        if not (item is None and name in optional)
    }
