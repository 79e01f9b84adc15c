"""The entry point: choose the command, and turn every failure into a message and an exit code."""

import importlib
import logging
import os
import signal
import sys
from argparse import Namespace
from typing import NoReturn

from salience.hosts.cli import arguments
from salience.hosts.cli.arguments import WrongUsage
from salience.hosts.cli.output import printable
from salience_protocol.errors import RpcError

# The module that has each command's `run_NAME(args)`.
_MODULES = {
    "everyday": "remember recall feedback forget list status why import export backup index search call",
    "serving": "serve replay mcp web",
    "measuring": "demo eval",
    "claude_code": "hook setup",
}
COMMANDS = {name: module for module, names in _MODULES.items() for name in names.split()}
_SERVERS = "serve", "mcp", "web", "hook"


def main() -> NoReturn:
    logging.basicConfig(format="salience: %(message)s")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        try:
            code = _run(sys.argv[1:])
        except SystemExit as ending:  # From `--help`, or from a signal.
            code = int(ending.code or 0)
        sys.stdout.flush()
    except WrongUsage as error:
        code = _complain(error, 2)
    except BrokenPipeError:  # As in `salience export | head`.
        code = 1
    except (RpcError, OSError) as error:
        code = _complain(error, 1)
    except ModuleNotFoundError as error:
        code = _complain(f"this command needs {error.name}; install Salience with its [all] extra", 1)
    # Everything is saved by now, and a thread that still reads stdin or runs the model must not delay this.
    os._exit(code)


def _run(words: list[str]) -> int:
    try:
        # Bytes that are not UTF-8 arrive as lone surrogates, which no store can hold.
        args = arguments.build().parse_args([os.fsencode(word).decode(errors="replace") for word in words])
    except WrongUsage as error:
        if next((word for word in words if word in COMMANDS), None) != "hook":
            raise
        args = Namespace(command="hook", wrong_usage=error)  # Exit 2 would block the user's prompt.
    name = args.command or "serve"
    # To be stopped is how a server ends. Any other command has not done its work.
    for number in signal.SIGTERM, signal.SIGINT:
        signal.signal(number, lambda number, _: sys.exit(0 if name in _SERVERS else 128 + number))
    module = importlib.import_module(f"salience.hosts.cli.{COMMANDS[name]}")
    return getattr(module, f"run_{name}")(args) or 0


def _complain(message: object, code: int) -> int:
    print(f"salience: {printable(str(message))}", file=sys.stderr, flush=True)
    return code
