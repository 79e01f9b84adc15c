"""Small helpers for queries."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import apsw
import msgspec
import numpy as np
import orjson

T = TypeVar("T")


def listed(values: Iterable[Any]) -> str:
    """One binding for any number of values, which SQL reads with `json_each`."""
    return orjson.dumps(values.tolist() if isinstance(values, np.ndarray) else list(values)).decode()


def records(db: apsw.Connection, sql: str, bindings: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Each row by column name."""
    cursor = db.execute(sql, bindings)
    return [dict(zip((name for name, _ in cursor.get_description()), row, strict=True)) for row in cursor]


def select(db: apsw.Connection, kind: type[T], sql: str, bindings: Mapping[str, Any]) -> list[T]:
    """Each row as a `kind`, whose fields the columns are named after."""
    return [msgspec.convert(row, kind, strict=False) for row in records(db, sql, bindings)]


def column(db: apsw.Connection, sql: str, bindings: Mapping[str, Any]) -> list[Any]:
    return [row[0] for row in db.execute(sql, bindings)]


def pairs(db: apsw.Connection, sql: str, bindings: Mapping[str, Any]) -> dict[Any, Any]:
    """The second column by the first."""
    return {row[0]: row[1] for row in db.execute(sql, bindings)}
