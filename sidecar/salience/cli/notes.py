"""Commands that write and list notes."""

import click

from salience.cli.grammar import command, limit_option, project_options
from salience.cli.output import counted, say
from salience.cli.process import Process, or_working_project


@command("remember", '"staging uses port 5433"')
@click.argument("text")
@project_options
@click.option("--pin", is_flag=True, help="Inject it at the start of every session.")
@click.option("--entity", help="What it is about.")
@click.option("--constraint", is_flag=True, help="Inject it whenever its entity is named.")
@click.option("--supersedes", metavar="ID", help="The memory that it makes obsolete.")
def remember(process: Process, project: str | None, pin: bool, constraint: bool, **fields: object) -> None:
    """Store a memory, by default for this repository."""
    project = or_working_project(project)
    memory = fields | {"project": project, "pinned": pin, "kind": "constraint" if constraint else None}
    result = process.call("remember", memories=[memory])
    process.show(result, lambda: say(f"Remembered as {result['ids'][0]}, for {project or 'every project'}."))


@command("forget", "06GEKSD3W0000")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
def forget(process: Process, ids: tuple[str, ...]) -> None:
    """Delete memories for good."""
    result = process.call("forget", ids=list(ids))
    process.show(result, lambda: say(f"Forgot {counted(result['forgotten'], 'memory')}."))


@command("list", "--global --limit 10")
@project_options
@limit_option
@click.option("--containing", metavar="TEXT", help="Only those that hold this text.")
def list_memories(process: Process, project: str | None, limit: int | None, containing: str | None) -> None:
    """List memories, newest first."""
    result = process.call("list_memories", project=project, limit=limit, containing=containing)

    def for_people() -> None:
        for memory in result["items"]:
            marks = [mark for mark in ("pinned", "simulated", "superseded") if memory[mark]]
            if memory["kind"] == "constraint":
                marks.append("constraint")
            say("  ".join(filter(None, [memory["id"], memory["created_at"][:10], memory["project"], *marks])))
            say(memory["text"], indent=4)
        say(f"{len(result['items'])} of {counted(result['total'], 'memory')}.")

    process.show(result, for_people)
