"""The command line's grammar."""

import argparse
from collections.abc import Callable
from typing import Any, NoReturn

from salience import __version__

_DESCRIPTION = """\
Decides which of an AI agent's memories and documents belong in its context.
With no command, it serves JSON-RPC 2.0 on stdin and stdout. Start with `salience demo`."""


class WrongUsage(Exception):
    pass


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise WrongUsage(f"{message}\nSee `{self.prog} --help`.")


def _whole_number(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and lowest <= int(text) <= highest):
            raise argparse.ArgumentTypeError(f"expected a whole number from {lowest} to {highest}, not {text!r}")
        return int(text)

    return parse


def _process_flags() -> _Parser:
    """They may stand before or after the command, so one that is not given must leave no default behind."""
    parser = _Parser(add_help=False, argument_default=argparse.SUPPRESS)
    add = parser.add_argument_group("flags of every command").add_argument
    add("--db", metavar="PATH", help="the store; else SALIENCE_DB, else in the user data folder")
    add(
        "--config",
        metavar="PATH",
        help="settings in TOML; else SALIENCE_CONFIG, else in the user config folder",
    )
    add(
        "--model",
        metavar="NAME",
        help="a Hugging Face repository or a folder; else SALIENCE_MODEL, else MiniLM",
    )
    add("--native-dim", metavar="N", type=_whole_number(1, 65_536), help="width of the host's vectors (768)")
    add("--checkpoint", metavar="PATH", help="keep the `score` models in this file instead of the store")
    add("--record", metavar="PATH", help="append the conversation to this file")
    add("--hub", metavar="URL", help="also ask this hub for knowledge")
    add("--agent", metavar="ID", help="act as this agent")
    add("--json", action="store_true", help="print the method's result as JSON")
    return parser


def build() -> argparse.ArgumentParser:
    flags, layout = [_process_flags()], argparse.RawDescriptionHelpFormatter
    parser = _Parser("salience", description=_DESCRIPTION, parents=flags, formatter_class=layout, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"salience {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog="salience")

    def command(name: str, summary: str, example: str, *, scoped: bool = False) -> Callable[..., Any]:
        epilog = f"example:\n  salience {name} {example}".rstrip()
        sub = commands.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=epilog,
            parents=flags,
            formatter_class=layout,
            allow_abbrev=False,
        )
        if scoped:
            scope = sub.add_mutually_exclusive_group()
            scope.add_argument("--project", metavar="NAME", help="the project's name")
            scope.add_argument("--global", dest="project", action="store_const", const="", help="no project")
        return sub.add_argument

    limit = {"type": _whole_number(1, 10_000), "metavar": "N", "help": "at most this many"}
    command("demo", "show the main job on sample data, in a scratch store", "")

    add = command("remember", "store a memory, by default for this repository", '"staging uses port 5433"', scoped=True)
    add("text")
    add("--pin", action="store_true", help="inject it at the start of every session")
    add("--entity", help="what it is about")
    add("--constraint", action="store_true", help="inject it whenever its entity is named")
    add("--supersedes", metavar="ID", help="the memory that it makes obsolete")

    add = command("recall", "show the memories for a prompt", '"which port does staging use?"', scoped=True)
    add("query", nargs="?", help="without one: what a new session needs")
    add("--limit", **limit)
    add("--no-gate", action="store_true", help="show the best there is, however weak")

    add = command("feedback", "say which memories of a recall helped", "RECALL_ID USEFUL_ID --harmful OTHER_ID")
    add("recall_id")
    add("ids", nargs="*", metavar="ID", help="the useful ones")
    add("--harmful", nargs="*", metavar="ID", help="those that misled; alone, it marks all the IDs so")

    command("forget", "delete memories for good", "06GEKSD3W0000")("ids", nargs="+", metavar="ID")
    add = command("list", "list memories, newest first", "--global --limit 10", scoped=True)
    add("--limit", **limit)
    add("--containing", metavar="TEXT", help="only those that hold this text")
    command("status", "show where the store is, what it holds, and any warnings", "--json")
    command("why", "show what a recall injected and left out, and why", "")(
        "recall_id", nargs="?", help="else the last"
    )

    add = command("import", "import JSON Lines, Markdown, a Signet file or a memory folder", "CLAUDE.md", scoped=True)
    add("path")
    command("export", "print every memory as JSON Lines", "> memories.jsonl")
    command("backup", "make a safe copy of a live store", "backup.db")("path")

    add = command("index", "add a file or a folder of documents", "docs --domain ops")
    add("path")
    add("--name", help="else the path's last part; a known one is replaced")
    add("--domain")
    add("--core", action="store_true", help="inject it whole into every context")
    add = command("search", "search the indexed documents", '"how do I roll back?"')
    add("query")
    add("--domain", action="append", help="only this domain; may be repeated")
    add("--limit", **limit)

    add = command("call", "call any method once", """list_comparisons '{"limit": 5}'""")
    add("method")
    add("params", nargs="?", default="{}", metavar="JSON")

    add = command("replay", "run a recording, or request lines, on a scratch store", "session.jsonl --check")
    add("path", help="- is stdin")
    add("--check", action="store_true", help="compare with the recorded replies, and exit 1 if they differ")
    add("--from", dest="start", metavar="STORE", help="start on a copy of this store")
    add("--keep", metavar="PATH", help="keep the scratch store")

    add = command("eval", "measure quality on labelled streams or a git history", "--git . --plot curves.png")
    add("streams", nargs="*", metavar="STREAM")
    add("--git", metavar="FOLDER", help="ask for the files of each commit by its subject")
    add("--sessions", metavar="FILE", help='for the cooldown: [{"name": …, "prompts": […]}]')
    add("--plot", metavar="FILE", help="draw the learning curve and the gate's curves")
    add("--dump-scores", metavar="FILE", help="write each ask's ranking as JSON Lines")

    command("mcp", "serve MCP on stdin and stdout", "--db memories.db")
    command("hook", "answer one Claude Code hook event from stdin", "< event.json")
    add = command("setup", "print or apply a host's settings, or fetch the model", "claude-code --write")
    add("target", choices=["claude-code", "mcp", "signet", "model"])
    add(
        "--write",
        action="store_true",
        help="claude-code: apply them, fetch the model, import the memory folders",
    )
    add("--remove", action="store_true", help="claude-code: take them out again")

    add = command("web", "serve the dashboard on this machine, or a hub", "--port 8765")
    add("--port", type=_whole_number(0, 65_535), default=8765, help="0 takes a free one (8765)")
    add("--share", nargs="+", metavar="NAME", help="be a hub for these sources, and serve nothing else")
    add("--host", help="with --share: the address to listen on")
    return parser
