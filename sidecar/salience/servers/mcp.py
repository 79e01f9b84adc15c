"""An MCP server on stdio, whose tools are methods of the table."""

import asyncio
from pathlib import Path
from typing import Any

import orjson
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from salience import __version__
from salience.agents import AGENTS, DEFAULT_HOST
from salience.projects import project_of
from salience.runtime.embedded import Embedded
from salience.runtime.methods import METHODS, TOOLS
from salience.runtime.openrpc import standalone_schema
from salience.servers import hook
from salience.settings import Options
from salience_protocol.errors import RpcError, UnknownMethod

_INSTRUCTIONS = """\
Salience is this user's long-term memory. Call `remember` when you learn something that a later session will \
need: a decision, a preference, a pitfall. Store one fact a memory, and use `supersedes` when a fact changes. \
Call `recall` when earlier work may bear on the task. After a <salience-memories> block has helped or misled \
you, call `feedback` with its recall_id. The project defaults to this repository."""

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
    for name, tool in TOOLS.items():
        method = METHODS[name]
        schema = standalone_schema(method.params)
        schema["required"] = [field for field in schema["required"] if field != "project"]
        hints = types.ToolAnnotations(
            read_only_hint=method.reads_only,
            destructive_hint=tool.destroys,
            idempotent_hint=tool.repeatable,
            open_world_hint=False,
        )
        meta = {"anthropic/alwaysLoad": True} if tool.at_hand else None
        tools.append(
            types.Tool(name=name, description=method.summary, input_schema=schema, annotations=hints, _meta=meta)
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

    if not TOOLS[name].scoped:
        return arguments
    if "project" in METHODS[name].params.__struct_fields__:
        return dict(within(arguments))
    # A batch has a project in each of its items.
    return {key: list(map(within, value)) if isinstance(value, list) else value for key, value in arguments.items()}


def _said(text: str, **fields: Any) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], **fields)


def serve(options: Options, agent_id: str) -> None:
    project, tools, agent = project_of(Path.cwd()), _tools(), AGENTS[DEFAULT_HOST]

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def answer_hook(event: dict[str, Any]) -> dict[str, Any]:
        try:
            return await asyncio.wait_for(
                asyncio.to_thread(hook.answer, sidecar, agent_id, agent, event), hook.PATIENCE_S
            )
        except (RpcError, OSError, ValueError) as error:  # A hook never blocks a prompt.
            return hook.failure(agent, error)

    async def call_tool(_: object, request: types.CallToolRequestParams) -> types.CallToolResult:
        name, arguments = request.name, request.arguments or {}
        if name == "hook":
            return _said(orjson.dumps(await answer_hook(arguments)).decode())
        try:
            if name not in TOOLS:
                raise UnknownMethod(f"there is no tool {name!r}; the tools are {', '.join(TOOLS)}")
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
