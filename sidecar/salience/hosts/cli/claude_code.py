"""`hook` and `setup`."""

import shlex
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from salience.files import absolute
from salience.hosts import hook
from salience.hosts.cli.arguments import WrongUsage
from salience.hosts.cli.options import given, options_of
from salience.hosts.cli.output import counted, print_json, progress, say
from salience.rpc.framing import lines, parse
from salience.runtime.embedded import Embedded
from salience.threads import in_background
from salience_protocol.common import DEFAULT_AGENT
from salience_protocol.errors import BadParams, RpcError


def run_hook(args: Namespace) -> None:
    def answer() -> dict[str, Any]:
        if "wrong_usage" in args:
            raise args.wrong_usage
        event = parse(b"".join(filter(None, lines([sys.stdin.buffer.read()]))))
        if not isinstance(event, dict):
            raise BadParams("the hook's event must be a JSON object")
        options = options_of(args)
        options.may_download, options.exit_wait_s = False, 0.5
        with Embedded(options) as sidecar:
            return hook.answer(sidecar, getattr(args, "agent", DEFAULT_AGENT), event)

    try:
        reply = in_background(answer).result(hook.PATIENCE_S)
    except Exception as error:  # Whatever went wrong, the user's prompt must go through.
        reply = hook.failure(error)
    print_json(reply)


def run_setup(args: Namespace) -> None:
    from salience.hosts import setup

    if (args.write or args.remove) and (args.target != "claude-code" or args.write == args.remove):
        raise WrongUsage("--write or --remove, not both, goes with claude-code")
    options = options_of(args)
    carried = {flag: str(absolute(path)) for flag in ("db", "config") if (path := given(args, flag))}
    carried |= {"model": options.model} if given(args, "model") else {}
    extra = {flag: getattr(args, flag) for flag in ("agent", "hub") if flag in args}
    flags = [word for flag, value in (carried | extra).items() for word in (f"--{flag}", value)]

    if args.target == "signet":
        say(setup.signet_settings({f"SALIENCE_{flag.upper()}": value for flag, value in carried.items()}))
    elif args.target == "mcp":
        print_json({"mcpServers": {setup.SERVER: setup.mcp_server(flags)}}, indented=True)
    elif args.target == "model":
        with Embedded(options) as sidecar, progress("memories") as sidecar.engine.report_progress:
            say(f"The model {sidecar.call('embed_missing')['name']} is ready, and every memory has its vectors.")
    elif args.remove:
        say(f"Took Salience out of {setup.apply_to_claude(None)}. Your memories are still in {options.db}.")
    elif args.write:
        with Embedded(options) as sidecar, progress("memories") as sidecar.engine.report_progress:
            say(f"Added the hooks to {setup.apply_to_claude(flags)}, and registered the MCP server.")
            _prepare(
                sidecar,
                getattr(args, "agent", DEFAULT_AGENT),
                sorted(setup.claude_folder().glob("projects/*/memory")),
            )
        say("Restart Claude Code, and it remembers. `salience setup claude-code --remove` undoes this.")
    else:
        print_json(setup.claude_settings(flags), indented=True)
        server = setup.mcp_server(flags)
        command = shlex.join(
            [
                "claude",
                "mcp",
                "add",
                "--scope",
                "user",
                setup.SERVER,
                "--",
                server["command"],
                *server["args"],
            ]
        )
        print(
            f"Merge that into Claude Code's settings.json, and run:\n  {command}\nOr add --write.",
            file=sys.stderr,
        )


def _prepare(sidecar: Embedded, agent_id: str, memory_folders: list[Path]) -> None:
    """Fetch the model, and import what Claude Code has noted so far. One failure does not stop the rest."""
    say("Loading the embedding model; the first time, that is a download of 23 MB.")
    try:
        sidecar.call("embed_missing")
    except RpcError:
        say("Until there is a model, recall goes by keywords.")
    for folder in (folder for folder in memory_folders if any(folder.glob("*.md"))):
        try:
            result = sidecar.call("import_memories", agent_id=agent_id, path=str(folder))
        except RpcError as error:
            say(f"warning: {folder} was not imported: {error}")
        else:
            say(
                "\nwarning: ".join(
                    [f"Imported {counted(result['imported'], 'memory')} from {folder}.", *result["warnings"]]
                )
            )
