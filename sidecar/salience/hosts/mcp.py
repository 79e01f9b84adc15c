"""An MCP server on stdio, whose tools are methods of the table."""

import asyncio
from pathlib import Path
from typing import Any

import orjson
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from salience import __version__, methods
from salience.hosts import hook
from salience.openrpc import standalone_schema
from salience.projects import project_of
from salience.runtime.embedded import Embedded
from salience.settings import Options
from salience_protocol.errors import RpcError, UnknownMethod

_INSTRUCTIONS = """\
Salience is this user's long-term memory. Call `remember` when you learn something that a later session will \
need: a decision, a preference, a pitfall. Store one fact a memory, and use `supersedes` when a fact changes. \
Call `recall` when earlier work may bear on the task. After a <salience-memories> block has helped or misled \
you, call `feedback` with its recall_id. The project defaults to this repository."""

# Each tool, and whether it only reads, may destroy, and is harmless to repeat.
_HINTS = {
    "remember": (False, False, True),
    "recall": (False, False, False),
    "feedback": (False, False, True),
    "forget": (False, True, True),
    "search_knowledge": (True, False, True),
    "update_predictions": (False, False, False),
    "get_learning_stats": (True, False, True),
}
_ALWAYS_LOADED = "remember", "recall", "feedback"
_TAKES_A_PROJECT = "recall", "update_predictions", "get_learning_stats"
_HOOK_FIELDS = (
    "hook_event_name",
    "session_id",
    "cwd",
    "prompt",
    "file_path",
    "last_assistant_message",
    "source",
)


def _tools() -> list[types.Tool]:
    tools = []
    for name, (read_only, destructive, idempotent) in _HINTS.items():
        signature = methods.signature(name)
        schema = standalone_schema(signature.params)
        schema["required"] = [field for field in schema["required"] if field != "project"]
        hints = types.ToolAnnotations(
            read_only_hint=read_only,
            destructive_hint=destructive,
            idempotent_hint=idempotent,
            open_world_hint=False,
        )
        meta = {"anthropic/alwaysLoad": True} if name in _ALWAYS_LOADED else None
        tools.append(
            types.Tool(name=name, description=signature.summary, input_schema=schema, annotations=hints, _meta=meta)
        )
    hook_tool = types.Tool(
        name="hook",
        description="Answers Claude Code's hook events. It is not for the model to call.",
        input_schema={"type": "object", "properties": {field: {"type": "string"} for field in _HOOK_FIELDS}},
        annotations=types.ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False),
    )
    return [*tools, hook_tool]


def _scoped(name: str, arguments: dict[str, Any], project: str) -> dict[str, Any]:
    """With the working folder's project wherever one is left out."""

    def within(value: Any) -> Any:
        return value | {"project": project} if isinstance(value, dict) and value.get("project") is None else value

    if name == "remember" and isinstance(arguments.get("memories"), list):
        return arguments | {"memories": list(map(within, arguments["memories"]))}
    return within(arguments) if name in _TAKES_A_PROJECT else arguments


def _said(text: str, **fields: Any) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], **fields)


def serve(options: Options, agent_id: str) -> None:
    project, tools = project_of(Path.cwd()), _tools()

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def answer_hook(event: dict[str, Any]) -> dict[str, Any]:
        try:
            return await asyncio.wait_for(asyncio.to_thread(hook.answer, sidecar, agent_id, event), hook.PATIENCE_S)
        except (RpcError, OSError, ValueError) as error:  # A hook never blocks a prompt.
            return hook.failure(error)

    async def call_tool(_: object, request: types.CallToolRequestParams) -> types.CallToolResult:
        name, arguments = request.name, request.arguments or {}
        if name == "hook":
            return _said(orjson.dumps(await answer_hook(arguments)).decode())
        try:
            if name not in _HINTS:
                raise UnknownMethod(f"there is no tool {name!r}; the tools are {', '.join(_HINTS)}")
            params = {"agent_id": agent_id} | _scoped(name, arguments, project)
            result = await asyncio.wrap_future(sidecar.submit(name, params))
        except RpcError as error:
            return _said(str(error), is_error=True)
        if name == "recall":
            # The block holds each text, and the model should read it once.
            result["memories"] = [{k: v for k, v in memory.items() if k != "text"} for memory in result["memories"]]
        return _said(result.get("text") or orjson.dumps(result).decode(), structured_content=result)

    async def run() -> None:
        server: Server[Any] = Server(
            "salience",
            version=__version__,
            instructions=_INSTRUCTIONS,
            on_list_tools=list_tools,
            on_call_tool=call_tool,
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    with Embedded(options) as sidecar:
        sidecar.warm_up()
        # Not `asyncio.run`: after a signal, its clean-up would wait for the thread that reads stdin.
        asyncio.new_event_loop().run_until_complete(run())
