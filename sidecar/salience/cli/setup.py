"""`setup`."""

import shlex
import sys
from typing import TYPE_CHECKING

import click
import orjson

from salience.agents import AGENTS
from salience.agents.agent import Agent
from salience.agents.launch import SERVER, Launch, executable
from salience.cli.grammar import command
from salience.cli.output import counted, print_json, say
from salience.cli.process import Process
from salience.files import absolute
from salience_protocol.errors import RpcError

if TYPE_CHECKING:
    from salience.runtime.embedded import Embedded

_SIGNET_SETTINGS = """\
# Merge into Signet's agent.yaml. Without configVersion, it turns trainingTelemetry off again.
{variables}configVersion: 2
memory:
  pipelineV2:
    predictor:
      enabled: true
      binaryPath: {path}
    predictorPipeline:
      trainingTelemetry: true"""


@command("setup", "claude-code --write")
@click.argument("host", type=click.Choice([*AGENTS, "mcp", "signet", "model"]))
@click.option("--write", is_flag=True, help="Apply an agent's settings, fetch the model, import its memory folders.")
@click.option("--remove", is_flag=True, help="Take an agent's settings out again.")
def setup(process: Process, host: str, write: bool, remove: bool) -> None:
    """Print or apply a host's settings, or fetch the model."""
    if (write and remove) or ((write or remove) and host not in AGENTS):
        raise click.UsageError(f"--write or --remove, not both, goes with {', '.join(AGENTS)}")
    if host == "signet":
        _print_for_signet(process)
    elif host == "mcp":
        print_json({"mcpServers": {SERVER: _launch(process).server_entry()}}, indented=True)
    elif host == "model":
        model = process.call("embed_missing", counting="memories")
        say(f"The model {model['name']} is ready, and every memory has its vectors.")
    elif remove:
        say(f"Took Salience out of {AGENTS[host].uninstall()}. Your memories are still in {process.options().db}.")
    elif write:
        _install(process, AGENTS[host])
    else:
        settings, by_hand = AGENTS[host].settings(_launch(process))
        print_json(settings, indented=True)
        print(f"{by_hand}\nOr add --write.", file=sys.stderr)


def _carried(process: Process) -> dict[str, str]:
    """The flags that have an environment variable, which a host will not pass on."""
    options = process.options()
    carried = {flag: str(absolute(path)) for flag in ("db", "config") if (path := process.given(flag))}
    return carried | {"model": options.model} if process.given("model") else carried


def _launch(process: Process) -> Launch:
    from salience.runtime.methods import TOOLS

    given = _carried(process) | {"agent": process.agent, "hub": process.hub}
    flags = [word for flag, value in given.items() if value is not None for word in (f"--{flag}", value)]
    return Launch(flags, tools_at_hand=[name for name, tool in TOOLS.items() if tool.at_hand])


def _print_for_signet(process: Process) -> None:
    variables = "".join(
        f"# Signet passes no flags of ours: start it with SALIENCE_{flag.upper()}={shlex.quote(value)}\n"
        for flag, value in _carried(process).items()
    )
    say(_SIGNET_SETTINGS.format(variables=variables, path=orjson.dumps(executable()[0]).decode()))


def _install(process: Process, agent: Agent) -> None:
    with process.sidecar("memories") as sidecar:
        say(f"Added the hooks to {agent.install(_launch(process))}, and registered the MCP server.")
        say("Loading the embedding model; the first time, that is a download of 23 MB.")
        try:
            sidecar.call("embed_missing")
        except RpcError:
            say("Until there is a model, recall goes by keywords.")
        _import_memory_folders(sidecar, process.agent_id, agent)
    say(f"Restart {agent.title}, and it remembers. `salience setup {agent.name} --remove` undoes this.")


def _import_memory_folders(sidecar: "Embedded", agent_id: str, agent: Agent) -> None:
    """One failure does not stop the rest."""
    for folder in agent.memory_folders():
        if not any(folder.glob("*.md")):
            continue
        try:
            result = sidecar.call("import_memories", agent_id=agent_id, path=str(folder))
        except RpcError as error:
            say(f"warning: {folder} was not imported: {error}")
            continue
        say(f"Imported {counted(result['imported'], 'memory')} from {folder}.")
        for warning in result["warnings"]:
            say(f"warning: {warning}")
