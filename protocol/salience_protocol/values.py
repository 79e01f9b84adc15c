"""The two values that JSON has no type for: times and vectors."""

import re
import struct
from datetime import UTC, datetime, timedelta
from typing import Any, Self

import pybase64

_ISO_DATE = re.compile(r"(\d{4}-\d\d-\d\d|\d{8})([T ]\d.*)?")


class Instant(datetime):
    """A time in UTC. A bare date is its start."""

    @classmethod
    def current(cls) -> Self:
        return cls.now(UTC)

    @classmethod
    def from_wire(cls, value: object) -> Self:
        try:
            if isinstance(value, str) and _ISO_DATE.fullmatch(value):
                moment = cls.fromisoformat(value)
                return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        except (ValueError, OverflowError):
            pass
        raise ValueError("expected an ISO 8601 time, such as 2026-03-14T15:30:00Z")


class LastInstant(Instant):
    """The end of a period. A bare date includes that day."""

    @classmethod
    def from_wire(cls, value: object) -> Self:
        moment = super().from_wire(value)
        is_bare_date = len(str(value)) <= len("2026-03-14")
        return moment + timedelta(days=1, microseconds=-1) if is_bare_date else moment


def format_time(moment: datetime) -> str:
    """In UTC, to the millisecond as JavaScript writes it, or to the microsecond where that matters."""
    precision = "microseconds" if moment.microsecond % 1000 else "milliseconds"
    return moment.astimezone(UTC).isoformat(timespec=precision).replace("+00:00", "Z")


class Vector:
    """Little-endian float32 values. On the wire: an array of numbers, or base64 of those bytes."""

    __slots__ = ("packed",)

    def __init__(self, packed: bytes) -> None:
        self.packed = packed

    def __len__(self) -> int:
        return len(self.packed) // 4

    @classmethod
    def from_wire(cls, value: object) -> Self:
        try:
            if isinstance(value, list):
                # A third of numpy's time. Native order is faster still, and little-endian wherever we run.
                return cls(struct.Struct(f"{len(value)}f").pack(*value))
            if isinstance(value, str) and len(packed := pybase64.b64decode(value, validate=True)) % 4 == 0:
                return cls(packed)
        except (ValueError, OverflowError, struct.error):
            pass
        raise ValueError("expected an array of numbers that fit float32, or base64 of little-endian float32")


def from_wire(kind: type[Instant | Vector], value: object) -> Any:
    """msgspec's `dec_hook` for these values."""
    return kind.from_wire(value)


def to_wire(value: object) -> Any:
    """msgspec's `enc_hook`, and orjson's `default`, for these values."""
    if isinstance(value, datetime):
        return format_time(value)
    if isinstance(value, Vector):
        return pybase64.b64encode_as_string(value.packed)
    raise TypeError(f"{type(value).__name__} has no form on the wire")
