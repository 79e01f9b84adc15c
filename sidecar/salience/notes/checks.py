"""The faults of a note that show without a look at the store."""

from collections.abc import Callable, Iterator, Sequence

from salience.text import globs, shell
from salience.text.markup import holds_block
from salience_protocol.errors import BadParams
from salience_protocol.memories import Memory

# Names a field of the n-th memory, as the caller's user would look for it.
Describe = Callable[[int, str], str]


def check(memories: Sequence[Memory], describe: Describe) -> None:
    for number, memory in enumerate(memories):
        for field, fault in _faults(memory):
            raise BadParams(f"{describe(number, field)}: {fault}")


def _faults(memory: Memory) -> Iterator[tuple[str, str]]:
    if not memory.text.strip():
        yield "text", "is blank; leave this memory out"
    if holds_block(memory.text):
        yield "text", "holds Salience's own block; store the new fact alone"
    if memory.simulated and not memory.parents:
        yield "parents", "a simulated memory needs its parents' ids"
    if memory.parents and not memory.simulated:
        yield "parents", "only a simulated memory has parents"
    if memory.simulated and memory.supersedes:
        yield "supersedes", "a simulated memory cannot replace a fact"
    if not all(cue.strip() for cue in memory.cues):
        yield "cues", "one is blank; leave it out"
    if memory.guard and not (memory.paths or memory.commands):
        yield "guard", "has nothing to match; give the memory paths or commands"
    for entry in memory.commands:
        if len(shell.commands_in(entry)) != 1:
            yield "commands", f"{entry!r} is not one command; give each its own entry, such as 'git push --force'"
    if memory.paths:
        try:
            globs.matcher(tuple(memory.paths))
        except globs.BadGlob as error:
            yield "paths", str(error)
