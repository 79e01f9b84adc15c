"""JSON Schemas for the methods, and the OpenRPC document that holds them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from salience import __version__
from salience_protocol.values import Vector


class Signature(NamedTuple):
    name: str
    summary: str
    params: Any
    result: Any
    reads_only: bool
    long_job: bool


def _custom_schema(kind: type) -> dict[str, Any]:
    if kind is Vector:
        return {
            "oneOf": [
                {"type": "array", "items": {"type": "number"}},
                {"type": "string", "contentEncoding": "base64"},
            ]
        }
    return {"type": "string", "examples": ["2026-03-14T15:30:00Z"]}


def _draft_7(schema: Any, inlined: dict[str, Any] | None = None) -> Any:
    """msgspec writes draft 2020-12, which spells tuples otherwise. References to `inlined` are replaced."""
    if isinstance(schema, list):
        return [_draft_7(item, inlined) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if inlined and "$ref" in schema:
        return _draft_7(inlined[schema["$ref"]], inlined)
    if "prefixItems" in schema:
        schema = schema | {"items": schema["prefixItems"]}
    return {key: _draft_7(value, inlined) for key, value in schema.items() if key != "prefixItems"}


def standalone_schema(kind: Any) -> dict[str, Any]:
    """With no references, which some models' clients cannot follow."""
    (schema,), named = msgspec.json.schema_components([kind], schema_hook=_custom_schema, ref_template="{name}")
    return dict(_draft_7(schema, named))


def document(signatures: Sequence[Signature]) -> dict[str, Any]:
    results, named = msgspec.json.schema_components(
        [signature.result for signature in signatures],
        schema_hook=_custom_schema,
        ref_template="#/components/schemas/{name}",
    )
    methods = []
    for signature, result in zip(signatures, results, strict=True):
        schema = standalone_schema(signature.params)
        params = [
            {"name": name, "required": name in schema["required"], "schema": field}
            for name, field in schema["properties"].items()
        ]
        methods.append(
            {
                "name": signature.name,
                "summary": signature.summary,
                "x-reads-only": signature.reads_only,
                "x-long-job": signature.long_job,
                "paramStructure": "by-name",
                "params": sorted(params, key=lambda param: not param["required"]),
                "result": {"name": "result", "schema": result},
            }
        )
    info = {"title": "Salience", "version": __version__}
    return {"openrpc": "1.3.2", "info": info, "methods": methods, "components": {"schemas": _draft_7(named)}}
