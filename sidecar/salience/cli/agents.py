"""`hook`."""

import sys

import click

from salience.agents import AGENTS, DEFAULT_HOST
from salience.agents.fields import Json
from salience.cli.grammar import command
from salience.cli.output import print_json
from salience.cli.process import Process
from salience.rpc.framing import lines, parse
from salience_protocol.errors import BadParams

_EXIT_WAIT_S = 0.5


@command("hook", "< event.json", serves=True)
@click.option("--host", type=click.Choice(list(AGENTS)), default=DEFAULT_HOST, help="The agent that sent it.")
def hook(process: Process, host: str) -> None:
    """Answer one hook event from stdin."""
    from salience.runtime.embedded import Embedded
    from salience.servers.hook import answer, in_time

    def work() -> Json:
        sent = parse(b"".join(filter(None, lines([sys.stdin.buffer.read()]))))
        if not isinstance(sent, dict):
            raise BadParams("the hook's event must be a JSON object")
        options = process.options()
        options.may_download, options.exit_wait_s = False, _EXIT_WAIT_S
        with Embedded(options) as sidecar:
            return answer(sidecar, process.agent_id, AGENTS[host], sent)

    print_json(in_time(AGENTS[host], work))


def report_to_hook(error: object, host: str) -> None:
    from salience.servers.hook import failure

    print_json(failure(AGENTS.get(host, AGENTS[DEFAULT_HOST]), error))
