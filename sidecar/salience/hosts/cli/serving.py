"""Commands that keep answering: the sidecar itself, a replay, MCP and the web server."""

import sys
from argparse import Namespace
from functools import partial
from typing import Any

from salience.files import absolute
from salience.hosts.cli.arguments import WrongUsage
from salience.hosts.cli.options import options_of, path_or_none
from salience.hosts.cli.output import counted, print_json, say
from salience_protocol.common import DEFAULT_AGENT
from salience_protocol.errors import BadParams


def run_serve(args: Namespace) -> None:
    from salience.runtime.serve import serve

    if sys.stdin and sys.stdin.isatty():
        print("salience: serving JSON-RPC on stdin; `salience --help` lists the commands", file=sys.stderr)
    serve(options_of(args))


def run_replay(args: Namespace) -> int:
    from salience.rpc.framing import lines
    from salience.runtime.differences import differences
    from salience.runtime.replay import Replay

    origin, keep = None if args.path == "-" else absolute(args.path), path_or_none(args.keep)
    if keep and keep.exists():
        raise BadParams(f"--keep: {keep} exists already; choose another path")
    checked = 0
    report: list[dict[str, Any]] = []
    with origin.open("rb", buffering=0) if origin else open(0, "rb", buffering=0, closefd=False) as file:
        turns = Replay(options_of(args), origin, path_or_none(args.start), keep).run(
            lines(iter(partial(file.read, 1 << 20), b""))
        )
        for turn in turns:
            if turn.recorded is not None:
                checked += 1
                if found := list(differences(turn.recorded, turn.reply)):
                    method = turn.request.get("method") if isinstance(turn.request, dict) else "a batch"
                    report.append({"line": turn.line_number, "method": method, "differences": found})
            elif turn.reply is not None and not args.check:
                print_json(turn.reply)
                sys.stdout.flush()
    if not args.check:
        return 0
    if not checked:
        raise BadParams("--check: the input holds no recorded replies; make a recording with --record")
    if "json" in args:
        print_json({"checked": checked, "differing": report})
    else:
        for entry in report:
            say(f"line {entry['line']}, {entry['method']}:")
            say("\n".join(entry["differences"][:12]), indent=2)
        say(f"{checked - len(report)} of {counted(checked, 'reply')} are as recorded.")
    return int(bool(report))


def run_mcp(args: Namespace) -> None:
    from salience.hosts.mcp import serve

    serve(options_of(args), getattr(args, "agent", DEFAULT_AGENT))


def run_web(args: Namespace) -> None:
    if args.host and not args.share:
        raise WrongUsage("--host goes with --share: the dashboard is for this machine alone")
    from salience.hosts.web.server import serve

    serve(options_of(args), getattr(args, "agent", DEFAULT_AGENT), args.host, args.port, args.share)
